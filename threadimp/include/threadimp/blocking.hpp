// Any callable on a helper kernel thread. Part of <threadimp/threadimp.hpp>.
//
//   auto bytes = threadimp::await_blocking([path] { return std::filesystem::file_size(path); });

#ifndef THREADIMP_BLOCKING_HPP_
#define THREADIMP_BLOCKING_HPP_

#include <threadimp/blocking.h>

#include <cerrno>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <threadimp/locals.hpp>
#include <threadimp/thread.hpp>
#include <threadimp/wait.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace threadimp {
namespace detail {

struct Errand {
  virtual ~Errand() = default;
  virtual void run() = 0;

  std::exception_ptr failure;
};

// These take the errand over, and give it back only if it has run and thrown nothing.
Errand* await_errand(Errand* errand, Thread_Helpers* helpers);
Errand* run_errand(Errand* errand, Deadline deadline, Thread_Helpers* helpers);

// For programs that were built before there were pools.
Errand* await_errand(Errand* errand);
Errand* run_errand(Errand* errand, Deadline deadline);

// As refuse_local_words, for the frames of a caller of any kind.
void refuse_frame_words(const void* object, std::size_t size, const char* call);

template <typename Result, typename F, typename... Args>
struct ErrandFor final : Errand {
  template <typename G, typename... Given>
  explicit ErrandFor(G&& callable, Given&&... given)
      : function(std::forward<G>(callable)), arguments(std::forward<Given>(given)...) {}

  void run() override {
    if constexpr (std::is_void_v<Result>) {
      std::apply(std::move(function), std::move(arguments));
    } else {
      result.emplace(std::apply(std::move(function), std::move(arguments)));
    }
  }

  template <auto RefuseWords>
  void refuse(const char* call) const {
    refuse_locals<RefuseWords>(function, call);
    std::apply([&](const auto&... each) { (refuse_locals<RefuseWords>(each, call), ...); },
               arguments);
  }

  // For a caller that may leave while this runs on. Only `main`, with no deadline, never does.
  void refuse_for(Deadline deadline, const char* call) const {
    if (Thread_Current() != nullptr || deadline.time() >= 0) refuse<refuse_frame_words>(call);
  }

  F function;
  std::tuple<Args...> arguments;
  std::optional<std::conditional_t<std::is_void_v<Result>, char, Result>> result;
};

template <typename F, typename... Args>
auto make_errand(F&& function, Args&&... arguments) {
  ensure_scheduler();
  return std::make_unique<ErrandFor<ResultOf<F, Args...>, std::decay_t<F>, std::decay_t<Args>...>>(
      std::forward<F>(function), std::forward<Args>(arguments)...);
}

// `carry_out` takes the errand over, and gives it back when it has run.
template <typename Result, typename F, typename... Args, typename CarryOut>
Result result_of(std::unique_ptr<ErrandFor<Result, F, Args...>> errand, CarryOut carry_out) {
  errand.reset(static_cast<decltype(errand.get())>(carry_out(errand.release())));
  if constexpr (!std::is_void_v<Result>) return std::move(*errand->result);
}

}  // namespace detail

// A pool of helpers. Calls wait only for those of their own pool, so slow ones cannot hold up the
// rest. It is a handle, for any kernel thread. A pool lasts as long as the process: make it once.
class Helpers {
 public:
  // The common pool, which the functions below and every File use.
  Helpers() = default;

  explicit Helpers(unsigned limit) : pool_(Thread_Helpers_New(limit)) {
    if (pool_ == nullptr) detail::throw_error(errno, "threadimp::Helpers");
  }

  // As await_blocking.
  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  detail::ResultOf<F, Args...> await(F&& function, Args&&... arguments) const {
    auto errand = detail::make_errand(std::forward<F>(function), std::forward<Args>(arguments)...);
    errand->template refuse<detail::refuse_local_words>("threadimp::await_blocking");
    return detail::result_of(std::move(errand), [pool = pool_](detail::Errand* given) {
      return detail::await_errand(given, pool);
    });
  }

  // As call_blocking_for.
  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  detail::ResultOf<F, Args...> call_for(Deadline deadline, F&& function,
                                        Args&&... arguments) const {
    auto errand = detail::make_errand(std::forward<F>(function), std::forward<Args>(arguments)...);
    errand->refuse_for(deadline, "threadimp::call_blocking");
    return detail::result_of(std::move(errand), [deadline, pool = pool_](detail::Errand* given) {
      return detail::run_errand(given, deadline, pool);
    });
  }

 private:
  Thread_Helpers* pool_ = nullptr;
};

// Moves or copies the function and its arguments to the heap, has a helper call it, and gives its
// result and errno or throws its exception. What can be seen to point into a swapped caller's
// frames is EFAULT.
//
// Once the function has begun the caller waits for it, so it may use whatever outlives this call.
// A cancellation is then noticed by the caller's next wait.
template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
detail::ResultOf<F, Args...> await_blocking(F&& function, Args&&... arguments) {
  return Helpers().await(std::forward<F>(function), std::forward<Args>(arguments)...);
}

// The same, but the caller leaves at once on cancellation, the deadline (ETIMEDOUT) or Thread_Ready
// (EINTR). A call that has begun then runs on, and the helper destroys it and its result. So it
// must own all that it uses: what can be seen to point into any calling thread's frames is EFAULT.
template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
detail::ResultOf<F, Args...> call_blocking_for(Deadline deadline, F&& function,
                                               Args&&... arguments) {
  return Helpers().call_for(deadline, std::forward<F>(function), std::forward<Args>(arguments)...);
}

template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
detail::ResultOf<F, Args...> call_blocking(F&& function, Args&&... arguments) {
  return call_blocking_for({}, std::forward<F>(function), std::forward<Args>(arguments)...);
}

}  // namespace threadimp

#endif  // THREADIMP_BLOCKING_HPP_
