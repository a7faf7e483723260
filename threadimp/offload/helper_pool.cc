#include "threadimp/offload/helper_pool.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <new>
#include <utility>

#include "threadimp/offload/caller_state.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/processors.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

constexpr std::chrono::seconds kIdleLife{10};

// Helpers are shared, and the kernel thread that starts one may be a pinned worker.
void take_affinity_of_process() {
  ProcessorSet allowed{};
  if (sched_getaffinity(getpid(), sizeof allowed, allowed.data()) == 0) {
    sched_setaffinity(0, sizeof allowed, allowed.data());
  }
}

}  // namespace

HelperPool::HelperPool(size_t limit) : limit_(limit) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(before_fork, after_fork, in_child_of_fork);
  const std::lock_guard lock(mutex_);
  older_ = std::exchange(newest_, this);
}

// These two are not on the heap, or one shortage would leave the process without them for good.

HelperPool& HelperPool::common() {
  alignas(HelperPool) static std::array<std::byte, sizeof(HelperPool)> storage;
  static HelperPool& pool = *new (storage.data()) HelperPool;
  return pool;
}

HelperPool& HelperPool::for_names() {
  alignas(HelperPool) static std::array<std::byte, sizeof(HelperPool)> storage;
  static HelperPool& pool = *new (storage.data()) HelperPool;
  return pool;
}

void HelperPool::set_limit(size_t limit) {
  const std::lock_guard lock(mutex_);
  limit_ = limit;
  start_helpers();
  has_work_.notify_all();
}

int HelperPool::submit(Job& job) {
  std::unique_lock lock(mutex_);
  try {
    job.place_ = queued_.insert(queued_.end(), &job);
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  job.stage_ = Job::Stage::kQueued;
  job.scheduler_ = this_scheduler;
  catch_write_signals(true);
  if (const int error = start_helpers(); error != 0 && helpers_ == 0) {
    withdraw(job);
    return error;
  }
  lock.unlock();
  has_work_.notify_one();
  return 0;
}

bool HelperPool::withdraw(Job& job) {
  if (job.stage_ == Job::Stage::kRunning) {
    job.stage_ = Job::Stage::kLetGo;
    return false;
  }
  if (job.stage_ == Job::Stage::kQueued) queued_.erase(job.place_);
  job.stage_ = Job::Stage::kOutside;
  note_job_gone();
  return true;
}

bool HelperPool::take_back_if_queued(Job& job) {
  const std::lock_guard lock(mutex_);
  return job.stage_ == Job::Stage::kQueued && withdraw(job);
}

void HelperPool::note_job_gone() {
  for (const HelperPool* pool = newest_; pool != nullptr; pool = pool->older_) {
    if (!pool->queued_.empty() || !pool->running_.empty()) return;
  }
  catch_write_signals(false);
}

int HelperPool::start_helpers() {
  const size_t wanted = std::min(limit_, queued_.size() + running_.size());
  if (helpers_ >= wanted) return 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const sigset_t blocked = idle_signal_mask();
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, &blocked, &mask);
  const auto start = [](void* self) -> void* {
    pthread_setname_np(pthread_self(), "blocking call");
    take_affinity_of_process();
    static_cast<HelperPool*>(self)->serve();
    return nullptr;
  };
  int error = 0;
  while (helpers_ < wanted && error == 0) {
    pthread_t helper;
    error = pthread_create(&helper, &attributes, start, this);
    if (error == 0) ++helpers_;
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  pthread_attr_destroy(&attributes);
  return error;
}

void HelperPool::serve() {
  std::unique_lock lock(mutex_);
  const auto is_needed = [this] { return !queued_.empty() || helpers_ > limit_; };
  while (has_work_.wait_for(lock, kIdleLife, is_needed) && helpers_ <= limit_) {
    Job* job = queued_.front();
    running_.splice(running_.end(), queued_, job->place_);
    job->stage_ = Job::Stage::kRunning;
    lock.unlock();
    job->run();
    lock.lock();
    if (job->stage_ == Job::Stage::kLetGo) {
      // It counts as running until then, so that this helper is not taken for a free one.
      const auto place = job->place_;
      *place = nullptr;
      lock.unlock();
      job->dispose();
      lock.lock();
      running_.erase(place);
      note_job_gone();
    } else {
      running_.erase(job->place_);
      note_job_gone();
      job->stage_ = Job::Stage::kOutside;
      job->report(0);
    }
  }
  --helpers_;
  // This helper may have been woken for a job, and have left because of the limit.
  has_work_.notify_one();
}

void HelperPool::before_fork() { mutex_.lock(); }

void HelperPool::after_fork() { mutex_.unlock(); }

void HelperPool::in_child_of_fork() {
  for (HelperPool* pool = newest_; pool != nullptr; pool = pool->older_) pool->lose_helpers();
  note_job_gone();
  is_in_blocking_call = false;
  after_fork();
}

// Queued jobs fail too, or both processes would carry them out.
void HelperPool::lose_helpers() {
  for (std::list<Job*>* jobs : {&running_, &queued_}) {
    for (Job* job : *jobs) {
      if (job == nullptr || job->stage_ == Job::Stage::kLetGo) continue;
      job->stage_ = Job::Stage::kOutside;
      if (job->scheduler_ == this_scheduler) job->report(ECHILD);
    }
    jobs->clear();
  }
  helpers_ = 0;
  // It still counts the parent's helpers as waiters, so it can be neither used nor destroyed.
  new (&has_work_) std::condition_variable;
}

}  // namespace threadimp::internal
