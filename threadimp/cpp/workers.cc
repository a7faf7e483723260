#include <threadimp.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <threadimp/cores.hpp>
#include <utility>

#include "threadimp/cpp/failure.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp {

class detail::Crew {
 public:
  using Function = std::unique_ptr<void, void (*)(void*)>;
  using Call = void (*)(const void* function, size_t index);

  Crew(const Thread_Workers_Options& options, Function function, Call call)
      : function_(std::move(function)), call_(call) {
    // A worker that fails at once must find the group.
    const std::lock_guard lock(mutex_);
    group_ = Thread_Workers_Start(&options, work, this);
    if (group_ == nullptr) throw_error(errno, "threadimp::Workers");
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { Thread_Workers_Free(group_); }

  [[nodiscard]] Thread_Workers* group() const { return group_; }
  [[nodiscard]] bool is_unwinding() const {
    return std::uncaught_exceptions() > uncaught_at_start_;
  }

  // 0 once the workers have ended, or the result of a failed wait.
  int wait(int64_t timeout) {
    ++joiners_;
    const int result = Thread_Workers_Join(group_, timeout);
    --joiners_;
    if (result != EDEADLK) return result;
    const std::lock_guard lock(mutex_);
    deadlocked_ = true;
    return 0;
  }

  // Only the first call throws.
  void throw_any_failure() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(reported_, true)) return;
    failure_.throw_if_any();
    if (deadlocked_) throw_error(EDEADLK, "threadimp::Workers");
  }

  // Once the workers have ended.
  void drop_any_failure() { failure_.drop(); }

  // True the first time.
  bool cancel() {
    Thread_Workers_Cancel(group_);
    return !is_cancelled_.exchange(true);
  }

  Compiler compiler = Compiler::kUnknown;

 private:
  static void work(size_t index, void* argument) {
    internal::watch_for_exit();
    auto& workers = *static_cast<Crew*>(argument);
    try {
      workers.call_(workers.function_.get(), index);
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      const std::lock_guard lock(workers.mutex_);
      workers.failure_.add(internal::caught_failure("a worker"), workers.joiners_ > 0);
      workers.cancel();
    }
  }

  Function function_;
  Call call_;
  int uncaught_at_start_ = std::uncaught_exceptions();
  Thread_Workers* group_ = nullptr;
  std::atomic<int> joiners_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::mutex mutex_;
  internal::FirstFailure failure_{"a worker"};
  bool deadlocked_ = false;
  bool reported_ = false;
};

detail::Crew* detail::start_crew(const Thread_Workers_Options& options, void* function,
                                 void (*call)(const void*, size_t), void (*destroy)(void*)) {
  Crew::Function owned(function, destroy);
  internal::watch_for_exit();
  return new Crew(options, std::move(owned), call);
}

void detail::note_compiler(Crew* crew, Compiler compiler) noexcept { crew->compiler = compiler; }

Workers::~Workers() noexcept(false) {
  if (internal::is_exiting_from_thread()) return;
  const std::unique_ptr<detail::Crew> workers(crew_);
  const bool unwinding = workers->is_unwinding();
  if (unwinding) cancel();
  int result = EINTR;
  while (result == EINTR) result = workers->wait(-1);
  const bool cuts_short = result == ECANCELED && workers->cancel();
  if (result == ECANCELED) {
    const CancelShield shield;
    for (result = EINTR; result == EINTR;) result = workers->wait(-1);
  }
  if (result == ECHILD) return;  // The workers are the parent process's to wait for.
  if (result != 0) {
    sched::fault("threadimp::Workers", "cannot wait for them: %s", std::strerror(result));
  }
  if (unwinding) {
    workers->drop_any_failure();
    return;
  }
  workers->throw_any_failure();
  if (cuts_short) internal::pass_on_cancellation(this, workers->compiler);
}

size_t Workers::size() const noexcept { return Thread_Workers_Count(crew_->group()); }

void Workers::cancel() const noexcept { crew_->cancel(); }

bool Workers::join_for(Deadline deadline) const {
  const int result =
      detail::persist(deadline, [&](int64_t timeout) { return crew_->wait(timeout); });
  if (!detail::succeeded(result, "threadimp::Workers::join")) return false;
  crew_->throw_any_failure();
  return true;
}

}  // namespace threadimp
