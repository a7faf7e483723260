// GTHREAD_TRACE: which thread ran when, as Trace Event JSON. Each kernel thread is a track, and
// each turn a slice of it. The gaps are the scheduler's own time, mostly spent blocked in the
// poller.

#ifndef THREADIMP_DEBUG_TIMELINE_H_
#define THREADIMP_DEBUG_TIMELINE_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// False if out of memory.
bool start_timeline_if_asked(internal::Scheduler& scheduler);
void end_timeline();

bool is_tracing();

// Only while that is true.
void note_end_of_turn();
void note_start_of_turn();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_TIMELINE_H_
