#include <threadimp.h>

#include <cerrno>
#include <cstring>
#include <exception>
#include <memory>
#include <mutex>
#include <threadimp/cores.hpp>
#include <utility>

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
    const int result = Thread_Workers_Join(group_, timeout);
    if (result != EDEADLK) return result;
    const std::lock_guard lock(mutex_);
    deadlocked_ = true;
    return 0;
  }

  // Only the first call throws.
  void throw_any_failure() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(reported_, true)) return;
    if (exception_ != nullptr) std::rethrow_exception(exception_);
    if (deadlocked_) throw_error(EDEADLK, "threadimp::Workers");
  }

 private:
  static void work(size_t index, void* argument) {
    auto& workers = *static_cast<Crew*>(argument);
    try {
      workers.call_(workers.function_.get(), index);
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      const std::lock_guard lock(workers.mutex_);
      if (workers.exception_ == nullptr) workers.exception_ = std::current_exception();
      Thread_Workers_Cancel(workers.group_);
    }
  }

  Function function_;
  Call call_;
  int uncaught_at_start_ = std::uncaught_exceptions();
  Thread_Workers* group_ = nullptr;
  std::mutex mutex_;
  std::exception_ptr exception_;
  bool deadlocked_ = false;
  bool reported_ = false;
};

detail::Crew* detail::start_crew(const Thread_Workers_Options& options, void* function,
                                 void (*call)(const void*, size_t), void (*destroy)(void*)) {
  Crew::Function owned(function, destroy);
  return new Crew(options, std::move(owned), call);
}

Workers::~Workers() noexcept(false) {
  const std::unique_ptr<detail::Crew> workers(crew_);
  const bool unwinding = workers->is_unwinding();
  if (unwinding) cancel();
  int result = EINTR;
  while (result == EINTR) result = workers->wait(-1);
  if (result == ECANCELED) {
    cancel();
    const CancelShield shield;
    for (result = EINTR; result == EINTR;) result = workers->wait(-1);
  }
  if (result != 0) {
    sched::fault("threadimp::Workers", "cannot wait for them: %s", std::strerror(result));
  }
  if (!unwinding) workers->throw_any_failure();
}

size_t Workers::size() const noexcept { return Thread_Workers_Count(crew_->group()); }

void Workers::cancel() const noexcept { Thread_Workers_Cancel(crew_->group()); }

bool Workers::join_for(Deadline deadline) const {
  const int result =
      detail::persist(deadline, [&](int64_t timeout) { return crew_->wait(timeout); });
  if (!detail::succeeded(result, "threadimp::Workers::join")) return false;
  crew_->throw_any_failure();
  return true;
}

}  // namespace threadimp
