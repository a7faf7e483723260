// Channels and events as cases of a select. scheduler/selection.h has the results.

#ifndef THREADIMP_SYNC_CASES_H_
#define THREADIMP_SYNC_CASES_H_

#include <threadimp.h>

#include "threadimp/scheduler/selection.h"

namespace threadimp::internal {

// Faults if the channel belongs to another kernel thread. It must come before the next two.
void require_usable(Thread_Channel* channel, const char* call);

int try_case(const Thread_Channel_Case& request);
int arm_case(const Thread_Channel_Case& request, Selection::Branch& branch);

int arm_case(Thread_Event* event, Selection::Branch& branch);

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_CASES_H_
