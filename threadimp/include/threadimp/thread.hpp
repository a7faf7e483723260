// Spawning and joining threads. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::Thread<int> sum = threadimp::spawn([](int a, int b) { return a + b; }, 2, 3);
//   int five = sum.join();

#ifndef THREADIMP_THREAD_HPP_
#define THREADIMP_THREAD_HPP_

#include <threadimp/thread.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <threadimp/locals.hpp>
#include <threadimp/wait.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace threadimp {

// As Thread_Options. Only inline code reads it, so it may grow.
struct SpawnOptions {
  const char* name = nullptr;
  std::size_t stack_bytes = 0;  // 0 for a swapped thread.
  int priority = THREAD_PRIORITY_DEFAULT;
  bool own_float = false;
};

namespace detail {

class Task;
class Family;

// A task has room for a call and its result, which only these know the types of.
struct TaskType {
  std::size_t size;
  std::size_t alignment;
  void (*run)(void* room);
  void (*destroy_call)(void* room);
  void (*destroy_result)(void* room);
};

// The caller has the only reference.
Task* new_task(const TaskType& type);
void* room_of(Task* task) noexcept;
void adopt_call(Task* task) noexcept;
void start(Task* task, const Thread_Options* options, Family* family);
void retain(Task* task) noexcept;
void release(Task* task) noexcept;

bool wait_for(Task* task, Deadline deadline);
void join(Task* task, bool needs_result);
void cancel(Task* task);
bool is_joinable(const Task* task) noexcept;
ThreadImp* thread_of(const Task* task) noexcept;

inline int await_end(const Task* task, std::int64_t timeout) {
  ThreadImp* thread = thread_of(task);
  return thread == nullptr ? 0 : Thread_Join(thread, timeout);
}

template <typename F, typename... Args>
using ResultOf = std::decay_t<std::invoke_result_t<std::decay_t<F>, std::decay_t<Args>...>>;

template <typename F, typename... Args>
concept Spawnable = std::is_invocable_v<std::decay_t<F>, std::decay_t<Args>...>;

template <typename F, typename... Args>
struct Bound {
  decltype(auto) operator()() && { return std::apply(std::move(function), std::move(arguments)); }

  F function;
  std::tuple<Args...> arguments;
};

// The result comes first in a task's room, where a joiner can find it without knowing the rest.
template <typename Result, typename Callable>
struct Room {
  static constexpr std::size_t offset() {
    if constexpr (std::is_void_v<Result>) {
      return 0;
    } else {
      return (sizeof(Result) + alignof(Callable) - 1) / alignof(Callable) * alignof(Callable);
    }
  }

  static void* place_in(void* room) { return static_cast<char*>(room) + offset(); }
  static Callable& in(void* room) { return *std::launder(static_cast<Callable*>(place_in(room))); }

  static void run(void* room) {
    if constexpr (std::is_void_v<Result>) {
      std::move(in(room))();
    } else {
      ::new (room) Result(std::move(in(room))());
    }
  }

  static void destroy_call(void* room) { in(room).~Callable(); }

  static void destroy_result(void* room) {
    if constexpr (!std::is_void_v<Result>) std::launder(static_cast<Result*>(room))->~Result();
  }

  static const TaskType& type() {
    using Widest = std::pair<std::conditional_t<std::is_void_v<Result>, char, Result>, Callable>;
    static constexpr TaskType kType{offset() + sizeof(Callable), alignof(Widest), run, destroy_call,
                                    destroy_result};
    return kType;
  }
};

struct Launcher;

}  // namespace detail

// A handle to a thread, safe to use before and after its end. Copies name the same thread, and when
// the last has gone the thread runs on. An exception that leaves a thread goes to whoever joins it;
// if no one can any longer, to its Scope; and failing that, to std::terminate.
template <typename Result = void>
class Thread {
 public:
  Thread() = default;
  Thread(const Thread& other) noexcept : task_(other.task_) { detail::retain(task_); }
  Thread(Thread&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(task_, other.task_);
    return *this;
  }
  ~Thread() { detail::release(task_); }

  // Waits for the end, and gives the result or throws the exception, once: a second join is EINVAL.
  // A thread that was cancelled or killed has no result, which is ECANCELED unless Result is void.
  Result join() const {
    // Held here too, because another thread may overwrite this handle during the wait.
    const Thread held = *this;
    // The wait is made inline, since each return that follows a switch is mispredicted.
    detail::acquire<detail::await_end>(held.task_, {}, "threadimp::Thread::join");
    detail::join(held.task_, !std::is_void_v<Result>);
    if constexpr (!std::is_void_v<Result>) {
      return std::move(*std::launder(static_cast<Result*>(detail::room_of(held.task_))));
    }
  }

  // Whether it has ended in time. It is still to be joined.
  [[nodiscard]] bool wait_for(Deadline deadline) const {
    return detail::wait_for(Thread(*this).task_, deadline);
  }
  [[nodiscard]] bool wait_until(Deadline deadline) const { return wait_for(deadline); }

  // Its present wait and every later one throw Cancelled. No effect once it has ended.
  void cancel() const { detail::cancel(task_); }

  // Empties this handle.
  void detach() noexcept { *this = Thread(); }

  [[nodiscard]] bool joinable() const noexcept { return detail::is_joinable(task_); }
  [[nodiscard]] bool done() const noexcept { return native_handle() == nullptr; }

  // Null once it has ended.
  [[nodiscard]] ThreadImp* native_handle() const noexcept { return detail::thread_of(task_); }

 private:
  friend detail::Launcher;

  detail::Task* task_ = nullptr;
};

struct detail::Launcher {
  template <typename F, typename... Args>
  static Thread<ResultOf<F, Args...>> launch(Family* family, const SpawnOptions& options,
                                             F&& function, Args&&... arguments) {
    constexpr const char* kCall = "threadimp::spawn";
    // Even an empty tuple would take a word.
    using Callable = std::conditional_t<sizeof...(Args) == 0, std::decay_t<F>,
                                        Bound<std::decay_t<F>, std::decay_t<Args>...>>;
    using Layout = Room<ResultOf<F, Args...>, Callable>;
    Thread<ResultOf<F, Args...>> thread;
    Task* task = thread.task_ = new_task(Layout::type());
    void* place = Layout::place_in(room_of(task));
    if constexpr (sizeof...(Args) == 0) {
      const Callable* call = ::new (place) Callable(std::forward<F>(function));
      adopt_call(task);
      refuse_locals(*call, kCall);
    } else {
      const Callable* call = ::new (place)
          Callable{std::forward<F>(function),
                   std::tuple<std::decay_t<Args>...>(std::forward<Args>(arguments)...)};
      adopt_call(task);
      refuse_locals(call->function, kCall);
      std::apply([](const auto&... each) { (refuse_locals(each, kCall), ...); }, call->arguments);
    }
    const Thread_Options plain{sizeof plain, options.name, options.stack_bytes, options.priority,
                               options.own_float ? unsigned{THREAD_OWN_FLOAT} : 0};
    start(task, &plain, family);
    return thread;
  }
};

// Moves or copies the function and its arguments to the heap, as std::thread does, and makes a
// thread that will call it. The caller goes on. If one of them can be seen to point into the
// calling swapped thread's frames, the error is EFAULT.
template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
Thread<detail::ResultOf<F, Args...>> spawn(const SpawnOptions& options, F&& function,
                                           Args&&... arguments) {
  return detail::Launcher::launch(nullptr, options, std::forward<F>(function),
                                  std::forward<Args>(arguments)...);
}

template <typename F, typename... Args>
  requires detail::Spawnable<F, Args...>
Thread<detail::ResultOf<F, Args...>> spawn(F&& function, Args&&... arguments) {
  return detail::Launcher::launch(nullptr, {}, std::forward<F>(function),
                                  std::forward<Args>(arguments)...);
}

// Thread_Run: returns when every thread has ended, or throws EDEADLK.
void run();

// These work in `main` too.
namespace this_thread {

void yield();
void sleep_for(Deadline deadline);
inline void sleep_until(Deadline deadline) { sleep_for(deadline); }

// For a long computation: a yield is no wait, and never throws Cancelled.
[[nodiscard]] bool cancelled();
void throw_if_cancelled();

}  // namespace this_thread
}  // namespace threadimp

#endif  // THREADIMP_THREAD_HPP_
