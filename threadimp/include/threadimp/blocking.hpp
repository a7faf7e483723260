// Any callable on a helper kernel thread. Part of <threadimp/threadimp.hpp>.
//
//   auto bytes = threadimp::call_blocking([path] { return std::filesystem::file_size(path); });

#ifndef THREADIMP_BLOCKING_HPP_
#define THREADIMP_BLOCKING_HPP_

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

// Takes the errand over, and gives it back only if it has run and thrown nothing.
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

  F function;
  std::tuple<Args...> arguments;
  std::optional<std::conditional_t<std::is_void_v<Result>, char, Result>> result;
};

}  // namespace detail

// Moves or copies the function and its arguments to the heap, has a helper call it, and gives its
// result or throws its exception. Capture by value: what can be seen to point into the calling
// thread's frames is EFAULT.
//
// The caller leaves at once on cancellation, the deadline (ETIMEDOUT) or Thread_Ready (EINTR). A
// call that has begun then runs on, and the helper destroys it and its result.
template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
detail::ResultOf<F, Args...> call_blocking_for(Deadline deadline, F&& function,
                                               Args&&... arguments) {
  using Result = detail::ResultOf<F, Args...>;
  using Stored = detail::ErrandFor<Result, std::decay_t<F>, std::decay_t<Args>...>;
  detail::ensure_scheduler();
  auto errand =
      std::make_unique<Stored>(std::forward<F>(function), std::forward<Args>(arguments)...);
  if (Thread_Current() != nullptr || deadline.timeout() >= 0) {
    const auto refuse = [](const auto&... each) {
      (detail::refuse_locals<detail::refuse_frame_words>(each, "threadimp::call_blocking"), ...);
    };
    refuse(errand->function);
    std::apply(refuse, errand->arguments);
  }
  errand.reset(static_cast<Stored*>(detail::run_errand(errand.release(), deadline)));
  if constexpr (!std::is_void_v<Result>) return std::move(*errand->result);
}

template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
detail::ResultOf<F, Args...> call_blocking(F&& function, Args&&... arguments) {
  return call_blocking_for({}, std::forward<F>(function), std::forward<Args>(arguments)...);
}

}  // namespace threadimp

#endif  // THREADIMP_BLOCKING_HPP_
