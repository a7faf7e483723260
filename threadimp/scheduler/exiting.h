// Tells the destructor of a global that the process is ending. A kernel thread's thread_local
// objects are destroyed when it ends or calls exit, and in that case before any global.

#ifndef THREADIMP_SCHEDULER_EXITING_H_
#define THREADIMP_SCHEDULER_EXITING_H_

namespace threadimp::internal {

inline constinit thread_local bool kernel_thread_is_ending = false;

// True on a helper while it runs a client's function. A signal handler reads it.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_in_blocking_call = false;

// The two questions below are answered only on a kernel thread that has called this.
inline void watch_for_exit() {
  struct Watcher {
    ~Watcher() { kernel_thread_is_ending = true; }
  };
  thread_local const Watcher watcher;
}

// Whether a thread or a blocking call has called exit. It will never end, so nothing that may
// depend on it can be waited for.
bool is_exiting_from_thread();

// Whether a global that is being destroyed may still be awaited or held, on any kernel thread.
bool may_be_in_use_at_exit();

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_EXITING_H_
