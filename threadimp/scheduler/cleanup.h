#ifndef THREADIMP_SCHEDULER_CLEANUP_H_
#define THREADIMP_SCHEDULER_CLEANUP_H_

#include <threadimp.h>

#include <utility>

#include "threadimp/scheduler/thread.h"

namespace threadimp::internal {

// Something to be put right when a thread ends, even if it is killed or calls Thread_Terminate: a
// lock that it holds, or a wait with state outside its record. It must not be in a thread's frames.
//
// A thread's cleanups are a list in its per-thread data. They are run newest first, after the
// client's own destructors have had their turn.
class Cleanup {
 public:
  Cleanup() = default;
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;

  // Makes sure that `thread` can be given cleanups. 0 or ENOMEM.
  static int prepare(ThreadImp* thread);

  static bool any_for(const ThreadImp* thread);

  // For a thread that is ending: runs its keys' destructors and its cleanups, and ends its task.
  static void finish(ThreadImp* thread);

  // `thread` has been prepared.
  void attach(ThreadImp* thread) {
    thread_ = thread;
    older_ = std::exchange(thread->extras.data().newest_cleanup, this);
    newer_ = nullptr;
    if (older_ != nullptr) older_->newer_ = this;
  }

  void detach() {
    if (older_ != nullptr) older_->newer_ = newer_;
    (newer_ != nullptr ? newer_->older_ : thread_->extras.data().newest_cleanup) = older_;
    thread_ = nullptr;
  }

  // Null unless it is attached.
  [[nodiscard]] ThreadImp* thread() const { return thread_; }

 protected:
  ~Cleanup() = default;

  // Its thread is ending, and it has been detached. The caller is that thread or its killer.
  virtual void clean_up() = 0;

 private:
  ThreadImp* thread_ = nullptr;
  Cleanup* older_ = nullptr;
  Cleanup* newer_ = nullptr;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_CLEANUP_H_
