// The end of a thread's life: it goes on the dead list, the Undertaker recycles its stack or swap
// area, and its record is released.

#ifndef THREADIMP_SCHEDULER_ENDING_H_
#define THREADIMP_SCHEDULER_ENDING_H_

#include <gthread.h>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::internal {

// The FinalProc of every thread. It never returns.
void end_running_thread(GThread_CB cb);

// The procedure of the Undertaker's thread.
void run_undertaker(intptr_t p1, intptr_t p2, intptr_t p3);

// The Undertaker's work, for a caller that is not on the dead list.
void bury_dead(Scheduler& scheduler);

inline void release_record(Scheduler& scheduler, ThreadImp* thread) {
  if (thread->data != nullptr) [[unlikely]] {
    release_data(scheduler, thread);
  }
  thread->state = State::kFree;
  scheduler.undertaker.blocks().release(thread, sizeof(ThreadImp));
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_ENDING_H_
