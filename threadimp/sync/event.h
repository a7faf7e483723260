#ifndef THREADIMP_SYNC_EVENT_H_
#define THREADIMP_SYNC_EVENT_H_

#include <threadimp/event.h>

#include "threadimp/scheduler/selection.h"

namespace threadimp::internal {

// An event as a case of a select.
int arm_case(Thread_Event* event, Selection::Branch& branch);

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_EVENT_H_
