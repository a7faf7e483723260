#include <sched.h>

#include <cerrno>
#include <exception>
#include <memory>
#include <optional>
#include <system_error>
#include <threadimp/scope.hpp>
#include <threadimp/worker_pool.hpp>

#include "threadimp/cpp/failure.h"
#include "threadimp/scheduler/processors.h"

namespace threadimp {
namespace {

constexpr size_t kInboxJobs = 256;
constexpr const char* kName = "threadimp::Worker";

// What a caller and its job share. It is the caller's once `ended` is closed, however the job ends.
struct Exchange {
  ~Exchange() {
    if (errand != nullptr && errand->failure) {
      internal::report_failure("a worker's function", errand->failure);
    }
  }

  std::unique_ptr<detail::Errand> errand;
  std::optional<CoreChannel<char>> ended;  // Absent if no one waits.
  bool has_run = false;
};

}  // namespace

struct detail::Job {
  ~Job() {
    if (exchange->ended) exchange->ended->close();
  }

  std::shared_ptr<Exchange> exchange;
};

namespace {

using Inbox = CoreChannel<std::unique_ptr<detail::Job>>;

std::shared_ptr<Exchange> submit(const Inbox& inbox, detail::Errand* given, bool is_awaited,
                                 Deadline deadline) {
  std::unique_ptr<detail::Errand> errand(given);
  const auto exchange = std::make_shared<Exchange>();
  exchange->errand = std::move(errand);
  if (is_awaited) exchange->ended.emplace();
  const ChannelStatus status =
      inbox.send_for(std::unique_ptr<detail::Job>(new detail::Job{exchange}), deadline);
  if (status == ChannelStatus::success) return exchange;
  detail::throw_error(status == ChannelStatus::closed ? EPIPE : ETIMEDOUT, kName);
}

void run_job(const std::shared_ptr<detail::Job>& job) {
  Exchange& exchange = *job->exchange;
  if (!exchange.ended) return std::unique_ptr(std::move(exchange.errand))->run();
  try {
    exchange.errand->run();
    exchange.has_run = true;
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    exchange.errand->failure = internal::caught_failure("a worker's function");
  }
}

void start_jobs(const Inbox& inbox, const ScopeHandle& scope) {
  for (std::unique_ptr<detail::Job>& received : inbox) {
    this_thread::throw_if_cancelled();
    std::shared_ptr<detail::Job> job;
    try {
      job = std::move(received);
      scope.spawn(run_job, job);
    } catch (const std::exception&) {
      // A lack of memory costs this job, and the worker goes on.
      (job != nullptr ? *job : *received).exchange->errand->failure = std::current_exception();
    }
  }
}

}  // namespace

Worker::Worker() : inbox_(kInboxJobs) {}

void Worker::post(detail::Errand* errand) const { submit(inbox_, errand, false, {}); }

detail::Errand* Worker::ask(detail::Errand* errand, Deadline deadline) const {
  const std::shared_ptr<Exchange> exchange = submit(inbox_, errand, true, deadline);
  if (exchange->ended->receive_for(deadline).status == ChannelStatus::timeout) {
    detail::throw_error(ETIMEDOUT, kName);
  }
  std::unique_ptr<detail::Errand> returned = std::move(exchange->errand);
  if (returned->failure) std::rethrow_exception(returned->failure);
  if (exchange->has_run) return returned.release();
  throw std::system_error(ECANCELED, std::generic_category(),
                          "threadimp::Worker::call: the function ended without a result");
}

void Worker::serve() const {
  Scope scope;
  // As a child of the scope, it is cancelled when another child fails.
  scope.spawn([inbox = inbox_, jobs = scope.handle()] {
    try {
      start_jobs(inbox, jobs);
    } catch (...) {
      inbox.close();
      while (inbox.try_receive()) {
      }
      throw;
    }
  });
  scope.join();
}

std::vector<Worker> WorkerPool::make_handles(size_t& count) {
  if (count == 0) {
    internal::ProcessorSet allowed{};
    sched_getaffinity(0, sizeof allowed, allowed.data());
    count = CPU_COUNT_S(sizeof allowed, allowed.data());
  }
  if (count == 0 || count > THREAD_WORKERS_MAX)
    detail::throw_error(EINVAL, "threadimp::WorkerPool");
  std::vector<Worker> handles;
  while (handles.size() < count) handles.push_back(Worker());
  return handles;
}

WorkerPool::~WorkerPool() noexcept(false) {
  for (const Worker& worker : handles_) worker.inbox_.close();
}

}  // namespace threadimp
