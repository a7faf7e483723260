// The end of a thread's life, in two steps. The thread puts itself on the dead list and switches
// away for good (kEnded). Later the Undertaker buries it: it recycles the stack or swap area, and
// then the record (kFree), unless a join has yet to come (kBuried).

#ifndef THREADIMP_SCHEDULER_ENDING_H_
#define THREADIMP_SCHEDULER_ENDING_H_

#include <gthread.h>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::internal {

constexpr size_t kRecordBytes = undertaker::BlockPool::capacity_for(sizeof(ThreadImp));

// What the primitives call when a thread's procedure returns: its FinalProc. It never returns.
void end_running_thread(GThread_CB cb);

// The procedure of the Undertaker's thread.
void run_undertaker(intptr_t p1, intptr_t p2, intptr_t p3);

// Buries every thread on the dead list. The caller must not be one of them.
void bury_dead(Scheduler& scheduler);

inline void release_record(Scheduler& scheduler, ThreadImp* thread) {
  if (thread->extras.has_data()) [[unlikely]] {
    release_data(scheduler, thread);
  }
  thread->state = State::kFree;
  scheduler.undertaker.blocks().release(thread, kRecordBytes);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_ENDING_H_
