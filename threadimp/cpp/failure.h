// Exceptions that leave a thread, a worker or a blocking call.

#ifndef THREADIMP_CPP_FAILURE_H_
#define THREADIMP_CPP_FAILURE_H_

#include <exception>
#include <threadimp/wait.hpp>

namespace threadimp::internal {

// For a `catch (...)` at the top of `what`. Faults if it has caught the unwinding of pthread_exit.
std::exception_ptr caught_failure(const char* what);

// Writes a line to stderr.
void report_failure(const char* what, const std::exception_ptr& exception);

// The first failure among a scope's children or a group's workers, kept for whoever joins them. One
// that no joiner is about to get goes to stderr, since the owner may be waiting for its result.
class FirstFailure {
 public:
  explicit FirstFailure(const char* what) : what_(what) {}

  void add(const std::exception_ptr& exception, bool is_awaited);
  void throw_if_any();

  // For an owner that cannot throw.
  void drop();

 private:
  void report(const std::exception_ptr& exception);

  const char* what_;
  std::exception_ptr first_;
  bool is_first_reported_ = false;
  int lines_ = 0;
};

// For the destructor of `owner`, which has cut its threads short because the caller is cancelled.
// Throws Cancelled, so that the code after the block does not take their work for done. It does not
// if `owner` is no local: smart pointers, containers and exit let no exception through. Nor does it
// where it can see that the throw would end the program, or in a program of the first release,
// which expects none.
void pass_on_cancellation(const void* owner, detail::Compiler compiler);

}  // namespace threadimp::internal

#endif  // THREADIMP_CPP_FAILURE_H_
