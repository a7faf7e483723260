#ifndef THREADIMP_SYNC_DUTY_H_
#define THREADIMP_SYNC_DUTY_H_

#include <threadimp.h>

#include "threadimp/internal/thread.h"

namespace threadimp::internal {

// Something to be put right when a thread ends, even if it is killed or calls Thread_Terminate: a
// lock that it holds, or a wait with state outside its record. It must not be in a thread's frames.
//
// A thread's duties are a list in its per-thread data. They are settled newest first, after the
// client's own destructors have had their turn.
class Duty {
 public:
  Duty() = default;
  Duty(const Duty&) = delete;
  Duty& operator=(const Duty&) = delete;

  // Makes sure that `thread` can be given duties. 0, ENOMEM, or EAGAIN if no key is left.
  static int prepare(ThreadImp* thread);

  static bool any_for(const ThreadImp* thread);

  // `thread` has been prepared.
  void assign(ThreadImp* thread);
  void discharge();

  // Null unless it is assigned.
  [[nodiscard]] ThreadImp* thread() const { return thread_; }

 protected:
  ~Duty() = default;

  // Its thread is ending, and it has been discharged. The caller is that thread or its killer.
  virtual void settle() = 0;

 private:
  static void settle_all(void* newest);

  ThreadImp* thread_ = nullptr;
  Duty* older_ = nullptr;
  Duty* newer_ = nullptr;
  bool postponed_ = false;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_DUTY_H_
