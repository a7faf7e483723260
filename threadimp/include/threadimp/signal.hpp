// Waiting for POSIX signals. Part of <threadimp/threadimp.hpp>.
//
//   const threadimp::Signals stop{SIGINT, SIGTERM};
//   stop.wait();

#ifndef THREADIMP_SIGNAL_HPP_
#define THREADIMP_SIGNAL_HPP_

#include <threadimp/signal.h>

#include <cerrno>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <threadimp/wait.hpp>

namespace threadimp {

// A handle to a Thread_Signals. The signals are caught until the last copy has gone.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    detail::ensure_scheduler();
    Thread_Signals* set = Thread_Signals_New(numbers.begin(), numbers.size());
    if (set == nullptr) detail::throw_error(errno, "threadimp::Signals");
    set_.reset(set, Thread_Signals_Free);
  }

  // A move is a copy, so no handle is ever empty.
  Signals(const Signals&) = default;
  Signals& operator=(const Signals&) = default;

  // These give the number of the signal.
  int wait() const { return *wait_for({}); }
  [[nodiscard]] std::optional<int> wait_for(Deadline deadline) const {
    int number = 0;
    const int result = detail::persist(deadline, [&](std::int64_t timeout) {
      return Thread_Signals_Wait(set_.get(), &number, timeout);
    });
    if (!detail::succeeded(result, "threadimp::Signals::wait")) return std::nullopt;
    return number;
  }
  [[nodiscard]] std::optional<int> wait_until(Deadline deadline) const {
    return wait_for(deadline);
  }

  [[nodiscard]] Thread_Signals* native_handle() const { return set_.get(); }

 private:
  std::shared_ptr<Thread_Signals> set_;
};

}  // namespace threadimp

#endif  // THREADIMP_SIGNAL_HPP_
