// Running functions on a chosen core. Part of <threadimp/threadimp.hpp>.
//
//   const threadimp::WorkerPool pool;
//   for (std::size_t n = 0;; ++n) pool[n % pool.size()].spawn(serve, listener.accept());

#ifndef THREADIMP_WORKER_POOL_HPP_
#define THREADIMP_WORKER_POOL_HPP_

#include <cstddef>
#include <memory>
#include <threadimp/blocking.hpp>
#include <threadimp/cores.hpp>
#include <threadimp/stream.hpp>
#include <threadimp/wait.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace threadimp {
namespace detail {
struct Job;
}

// A handle to one worker of a pool, for any thread of any kernel thread.
//
// Each call moves or copies a function and its arguments to the heap, and the worker runs it as a
// new swapped thread. They must hold nothing that belongs to the caller's scheduler. But an
// argument that is a Descriptor, a Socket or a Stream is handed over, and the copies that stay
// behind get EBADF. Once the pool is ending, the error is EPIPE.
class Worker {
 public:
  // Waits only if the worker is far behind. An exception that leaves the function cancels the pool,
  // whose destructor throws it.
  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  void spawn(F&& function, Args&&... arguments) const {
    auto errand = detail::make_errand(std::forward<F>(function), std::forward<Args>(arguments)...);
    errand->template refuse<detail::refuse_local_words>("threadimp::Worker::spawn");
    hand_over(errand->arguments);
    post(errand.release());
  }

  // Gives the function's result or throws its exception; or ECANCELED, if the pool was cancelled
  // first. On cancellation or the deadline (ETIMEDOUT) the caller leaves, and the function runs on.
  // So it must own all that it uses, as for call_blocking.
  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  detail::ResultOf<F, Args...> call_for(Deadline deadline, F&& function,
                                        Args&&... arguments) const {
    auto errand = detail::make_errand(std::forward<F>(function), std::forward<Args>(arguments)...);
    errand->refuse_for(deadline, "threadimp::Worker::call");
    hand_over(errand->arguments);
    return detail::result_of(std::move(errand),
                             [&](detail::Errand* given) { return ask(given, deadline); });
  }

  template <typename F, typename... Args>
    requires detail::Spawnable<F, Args...>
  detail::ResultOf<F, Args...> call(F&& function, Args&&... arguments) const {
    return call_for({}, std::forward<F>(function), std::forward<Args>(arguments)...);
  }

 private:
  friend class WorkerPool;

  Worker();

  template <typename... Args>
  static void hand_over(std::tuple<Args...>& arguments) {
    [[maybe_unused]] const auto one = []<typename T>([[maybe_unused]] T& argument) {
      if constexpr (std::is_base_of_v<Descriptor, T> || std::is_base_of_v<Stream, T>) {
        detail::hand_over(argument);
      }
    };
    std::apply([&](Args&... each) { (one(each), ...); }, arguments);
  }

  // These two take the errand over. The second gives it back if it has run and thrown nothing.
  void post(detail::Errand* errand) const;
  detail::Errand* ask(detail::Errand* errand, Deadline deadline) const;

  void serve() const;

  CoreChannel<std::unique_ptr<detail::Job>> inbox_;
};

// A group of Workers that run whatever they are given.
class WorkerPool {
 public:
  explicit WorkerPool(WorkerOptions options = {})
      : handles_(make_handles(options.count)),
        workers_(options, [handles = handles_](std::size_t index) { handles[index].serve(); }) {}

  // Takes no more work, and then waits for what has been given, as ~Workers does.
  ~WorkerPool() noexcept(false);

  [[nodiscard]] std::size_t size() const noexcept { return handles_.size(); }

  // Throws std::out_of_range.
  const Worker& operator[](std::size_t index) const { return handles_.at(index); }

  // Cancels the functions that have begun, and drops the rest.
  void cancel() const noexcept { workers_.cancel(); }

 private:
  // Replaces a count of 0.
  static std::vector<Worker> make_handles(std::size_t& count);

  std::vector<Worker> handles_;
  Workers workers_;
};

}  // namespace threadimp

#endif  // THREADIMP_WORKER_POOL_HPP_
