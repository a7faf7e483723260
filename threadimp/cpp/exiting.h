// Tells the destructor of a global that the process is ending. A kernel thread's thread_local
// objects are destroyed when it ends or calls exit, and in that case before any global.

#ifndef THREADIMP_CPP_EXITING_H_
#define THREADIMP_CPP_EXITING_H_

namespace threadimp::internal {

inline constinit thread_local bool kernel_thread_is_ending = false;

inline void watch_for_exit() {
  struct Watcher {
    ~Watcher() { kernel_thread_is_ending = true; }
  };
  thread_local const Watcher watcher;
}

inline bool is_exiting() { return kernel_thread_is_ending; }

}  // namespace threadimp::internal

#endif  // THREADIMP_CPP_EXITING_H_
