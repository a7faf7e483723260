// A scheduler on every core, and channels between them. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::CoreChannel<int> jobs(64);
//   threadimp::Workers workers([jobs](std::size_t) { for (int job : jobs) work(job); });

#ifndef THREADIMP_CORES_HPP_
#define THREADIMP_CORES_HPP_

#include <threadimp/core_channel.h>
#include <threadimp/workers.h>

#include <cstddef>
#include <threadimp/channel.hpp>
#include <threadimp/locals.hpp>
#include <threadimp/wait.hpp>
#include <type_traits>
#include <utility>

namespace threadimp {
namespace detail {

struct CoreChannelCalls {
  using Object = Thread_Core_Channel;
  static constexpr Kind kKind = Kind::kCoreChannel;
  static constexpr auto kSend = Thread_Core_Channel_Send;
  static constexpr auto kReceive = Thread_Core_Channel_Receive;
  static constexpr auto kClose = Thread_Core_Channel_Close;
  static constexpr auto kCount = Thread_Core_Channel_Count;
};

class Crew;

// Takes `function` over, even if it throws.
Crew* start_crew(const Thread_Workers_Options& options, void* function,
                 void (*call)(const void* function, std::size_t index),
                 void (*destroy)(void* function));
void note_compiler(Crew* crew, Compiler compiler) noexcept;

}  // namespace detail

// A Channel for any kernel threads, with or without schedulers.
template <typename T>
using CoreChannel = BasicChannel<T, detail::CoreChannelCalls>;

// As Thread_Workers_Options. Only inline code reads it, so it may grow.
struct WorkerOptions {
  std::size_t count = 0;        // 0 for one on each processor.
  std::size_t stack_bytes = 0;  // Of each first thread; 0 for 1 MiB.
  bool pinned = false;
};

// Each worker calls function(index) as its first thread, a static one, and ends when all of its
// threads have. They share one const copy of the function. An exception that leaves it cancels the
// group; the first is thrown by join or by the destructor. Any that no join is waiting for is
// written to stderr.
class Workers {
 public:
  template <typename F>
    requires std::is_invocable_v<const F&, std::size_t>
  explicit Workers(F function) : Workers(WorkerOptions{}, std::move(function)) {}

  template <typename F>
    requires std::is_invocable_v<const F&, std::size_t>
  Workers(const WorkerOptions& options, F function) {
    detail::refuse_locals(function, "threadimp::Workers");
    const Thread_Workers_Options plain{sizeof plain, options.count, options.stack_bytes, nullptr,
                                       options.pinned ? unsigned{THREAD_WORKERS_PINNED} : 0};
    crew_ = detail::start_crew(
        plain, new F(std::move(function)),
        [](const void* stored, std::size_t index) { (*static_cast<const F*>(stored))(index); },
        [](void* stored) { delete static_cast<F*>(stored); });
    detail::note_compiler(crew_, detail::kCompiler);
  }

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Waits for every worker, and cancels them and throws as ~Scope does. It does not wait when a
  // thread has called exit, or in the child of a fork.
  ~Workers() noexcept(false);

  [[nodiscard]] std::size_t size() const noexcept;

  // Cancels each worker's first thread, and so the children of any Scope that it has.
  void cancel() const noexcept;

  // These throw EDEADLK if a worker has left threads that could never wake, and ECHILD in the
  // child of a fork.
  void join() const { static_cast<void>(join_for({})); }
  [[nodiscard]] bool join_for(Deadline deadline) const;
  [[nodiscard]] bool join_until(Deadline deadline) const { return join_for(deadline); }

 private:
  detail::Crew* crew_;
};

}  // namespace threadimp

#endif  // THREADIMP_CORES_HPP_
