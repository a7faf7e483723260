#include <sched.h>
#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include "threadimp/cores/fork.h"
#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/processors.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;

struct Thread_Workers {
  Thread_Workers() = default;
  Thread_Workers(const Thread_Workers&) = delete;
  Thread_Workers& operator=(const Thread_Workers&) = delete;
  ~Thread_Workers() {
    for (std::thread& thread : kernel_threads) thread.join();
    Thread_Core_Channel_Free(ended);
  }

  // True in the child of a fork. The workers are gone there, and one may have held the mutex.
  [[nodiscard]] bool is_inherited() const { return process != getpid(); }

  pid_t process = getpid();
  Thread_Workers_Options options{};
  Thread_Worker_Proc* proc = nullptr;
  void* argument = nullptr;
  Thread_Core_Channel* ended = Thread_Core_Channel_New(0, 1);  // The last worker closes it.
  std::vector<std::thread> kernel_threads;

  std::mutex mutex;  // For all that follows.
  std::condition_variable changed;
  std::vector<sched::Notifier*> notifiers;  // Null where a worker is not running.
  size_t prepared = 0;
  size_t running = 0;
  int start_error = 0;
  bool released = false;  // Every worker has been prepared, well or not.
  bool deadlocked = false;
};

namespace {

constexpr size_t kDefaultStack = 1 << 20;

using internal::kMostProcessors;
using internal::ProcessorSet;

thread_local const Thread_Workers* own_group = nullptr;

// Lives in the frames of a worker's master. It is a Cleanup so as to learn of its first thread's
// end.
class Worker final : public internal::Cleanup {
 public:
  Worker(Thread_Workers& group, size_t index) : group_(group), index_(index) {}

  void run(std::optional<int> processor) {
    own_group = &group_;
    if (!await_start(prepare_to_run(processor))) {
      if (thread() != nullptr) sched::kill(thread());
      return;
    }
    const bool deadlocked = Thread_Run() == EDEADLK;
    if (group_.is_inherited()) return;
    const std::lock_guard lock(group_.mutex);
    group_.notifiers[index_] = nullptr;
    group_.deadlocked |= deadlocked;
    if (--group_.running == 0) Thread_Core_Channel_Close(group_.ended);
    internal::note_worker_ended();
  }

 private:
  int prepare_to_run(std::optional<int> processor) {
    if (processor) {
      ProcessorSet only{};
      CPU_SET_S(*processor, sizeof only, only.data());
      if (sched_setaffinity(0, sizeof only, only.data()) != 0) return errno;
    }
    if (const int error = Thread_Module_Init(group_.options.module)) return error;
    // Until the first thread ends, a cancellation may come and so nothing is a deadlock.
    if (const int error = notifier_.emplace(cancel, this).expect(true)) return error;
    ThreadImp* first = Thread_Create_Static(group_.options.stack_bytes, call_proc,
                                            reinterpret_cast<intptr_t>(this), 0, 0);
    if (first == nullptr) return errno;
    if (const int error = prepare(first)) {
      sched::kill(first);
      return error;
    }
    attach(first);
    return 0;
  }

  // False if any worker has failed.
  bool await_start(int error) {
    std::unique_lock lock(group_.mutex);
    if (error != 0) group_.start_error = error;
    if (error == 0) group_.notifiers[index_] = &*notifier_;
    if (++group_.prepared == group_.running) group_.changed.notify_all();
    group_.changed.wait(lock, [&] { return group_.released; });
    return group_.start_error == 0;
  }

  static void call_proc(intptr_t context, intptr_t /*p2*/, intptr_t /*p3*/) {
    const auto* worker = reinterpret_cast<Worker*>(context);
    worker->group_.proc(worker->index_, worker->group_.argument);
  }

  static void cancel(void* context) {
    if (ThreadImp* first = static_cast<Worker*>(context)->thread()) Thread_Cancel(first);
  }

  void clean_up() override { notifier_->expect(false); }

  Thread_Workers& group_;
  size_t index_;
  std::optional<sched::Notifier> notifier_;
};

// Those that the caller may run on. Throws std::system_error.
std::vector<int> processors() {
  ProcessorSet allowed{};
  if (sched_getaffinity(0, sizeof allowed, allowed.data()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  std::vector<int> numbers;
  for (int number = 0; number < kMostProcessors; ++number) {
    if (CPU_ISSET_S(number, sizeof allowed, allowed.data())) numbers.push_back(number);
  }
  return numbers;
}

void create_kernel_threads(Thread_Workers& group) {
  Thread_Workers_Options& options = group.options;
  const bool pinned = (options.flags & THREAD_WORKERS_PINNED) != 0;
  const std::vector<int> numbers = pinned || options.count == 0 ? processors() : std::vector<int>();
  if (options.count == 0) options.count = numbers.size();
  group.notifiers.resize(options.count);
  for (size_t index = 0; index < options.count; ++index) {
    std::optional<int> processor;
    if (pinned) processor = numbers[index % numbers.size()];
    group.kernel_threads.emplace_back(
        [&group, index, processor] { Worker(group, index).run(processor); });
  }
}

int start(Thread_Workers& group) {
  std::unique_lock lock(group.mutex);
  try {
    create_kernel_threads(group);
  } catch (const std::system_error& error) {
    group.start_error = error.code().value();
  } catch (const std::bad_alloc&) {
    group.start_error = ENOMEM;
  }
  group.running = group.kernel_threads.size();
  group.changed.wait(lock, [&] { return group.prepared == group.kernel_threads.size(); });
  if (group.start_error == 0) internal::note_workers_started(group.running);
  group.released = true;
  group.changed.notify_all();
  return group.start_error;
}

Thread_Workers* fail(int error) {
  errno = error;
  return nullptr;
}

}  // namespace

Thread_Workers* Thread_Workers_Start(const Thread_Workers_Options* options,
                                     Thread_Worker_Proc* proc, void* argument) {
  const std::optional known = internal::read_options(options);
  if (!known || proc == nullptr || known->count > THREAD_WORKERS_MAX ||
      (known->flags & ~uint64_t{THREAD_WORKERS_PINNED}) != 0) {
    return fail(EINVAL);
  }
  if (sched::in_swapped_frames(argument)) return fail(EFAULT);
  // A join needs the caller's poller, and by then the workers may have used every descriptor.
  if (internal::Scheduler* scheduler = internal::this_scheduler) {
    if (const int error = scheduler->events->open()) return fail(error);
  }
  std::unique_ptr<Thread_Workers> group(new (std::nothrow) Thread_Workers);
  if (group == nullptr || group->ended == nullptr) return fail(ENOMEM);
  group->options = *known;
  if (known->stack_bytes == 0) group->options.stack_bytes = kDefaultStack;
  group->proc = proc;
  group->argument = argument;
  if (const int error = start(*group)) {
    group.reset();
    return fail(error);
  }
  return group.release();
}

size_t Thread_Workers_Count(const Thread_Workers* workers) {
  internal::require(workers, "group", __func__);
  return workers->options.count;
}

void Thread_Workers_Cancel(Thread_Workers* workers) {
  internal::require(workers, "group", __func__);
  if (workers->is_inherited()) return;
  const std::lock_guard lock(workers->mutex);
  for (sched::Notifier* notifier : workers->notifiers) {
    if (notifier != nullptr) notifier->notify();
  }
}

int Thread_Workers_Join(Thread_Workers* workers, int64_t timeout) {
  internal::require(workers, "group", __func__);
  if (own_group == workers) internal::fault(__func__, "a worker cannot wait for its own group");
  char nothing = 0;
  const int result =
      Thread_Core_Channel_Receive(workers->ended, &nothing, workers->is_inherited() ? 0 : timeout);
  if (workers->is_inherited()) return result == EPIPE ? 0 : ECHILD;
  if (result != EPIPE) return result;
  const std::lock_guard lock(workers->mutex);
  return workers->deadlocked ? EDEADLK : 0;
}

void Thread_Workers_Free(Thread_Workers* workers) {
  if (workers == nullptr || workers->is_inherited()) return;
  if (const std::lock_guard lock(workers->mutex); workers->running > 0) {
    internal::fault(__func__, "%zu of the workers have not ended", workers->running);
  }
  delete workers;
}
