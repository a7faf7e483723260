#include "threadimp/cpp/failure.h"

#include <threadimp/thread.hpp>
#include <utility>

#include "threadimp/cpp/may_throw.h"
#include "threadimp/offload/frames.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

std::exception_ptr caught_failure(const char* what) {
  std::exception_ptr exception = std::current_exception();
  if (exception == nullptr) {
    sched::fault(what,
                 "pthread_exit, pthread_cancel or another language's exception has unwound it; "
                 "return or throw instead");
  }
  return exception;
}

void report_failure(const char* what, const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& failure) {
    sched::warn(what, "it has failed: %s", failure.what());
  } catch (...) {
    sched::warn(what, "it has thrown something that is no std::exception");
  }
}

void FirstFailure::add(const std::exception_ptr& exception, bool is_awaited) {
  if (first_ != nullptr) return report(exception);
  first_ = exception;
  is_first_reported_ = !is_awaited;
  if (!is_awaited) report(exception);
}

void FirstFailure::throw_if_any() {
  if (first_ != nullptr) std::rethrow_exception(std::exchange(first_, nullptr));
}

void FirstFailure::drop() {
  const std::exception_ptr first = std::exchange(first_, nullptr);
  if (first != nullptr && !is_first_reported_) report_failure(what_, first);
}

// A million children may fail for one reason.
void FirstFailure::report(const std::exception_ptr& exception) {
  constexpr int kMostLines = 8;
  if (lines_ > kMostLines) return;
  if (lines_++ < kMostLines) return report_failure(what_, exception);
  sched::warn(what_, "more have failed, and are not listed");
}

void pass_on_cancellation(const void* owner, detail::Compiler compiler) {
  if (compiler == detail::Compiler::kUnknown) return;
  if (points_into_frames(static_cast<const void*>(&owner), sizeof owner) &&
      may_throw(typeid(Cancelled), /*trusts_catch_all=*/compiler == detail::Compiler::kGcc)) {
    this_thread::throw_if_cancelled();
  }
}

}  // namespace threadimp::internal
