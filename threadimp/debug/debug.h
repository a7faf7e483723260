// What threadimp/startup.cc needs to give a scheduler its debugging facilities.

#ifndef THREADIMP_DEBUG_DEBUG_H_
#define THREADIMP_DEBUG_DEBUG_H_

#include "gthread/memory/pages.h"
#include "threadimp/scheduler/observer.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// It acts on the calling kernel thread's scheduler, so one serves them all.
internal::Observer& observer();

// Shows a new scheduler to debuggers, and obeys GTHREAD_CRASH_HANDLER, GTHREAD_CHECK,
// GTHREAD_TRACE, GTHREAD_DUMP and GTHREAD_STALL_MS. False if out of memory.
bool attach(internal::Scheduler& scheduler, gthread::internal::Placement placement,
            bool handles_crashes);

// Undoes that, even if it failed or was never called.
void detach();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_DEBUG_H_
