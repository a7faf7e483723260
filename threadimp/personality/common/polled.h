// Waits that end only by way of the poll, as they did in libraries built on select(2) and SIGIO.

#ifndef THREADIMP_PERSONALITY_COMMON_POLLED_H_
#define THREADIMP_PERSONALITY_COMMON_POLLED_H_

#include "threadimp/personality/common/package.h"

namespace threadimp::personality {

// A deadline that has always passed. Unlike kAtOnce, it makes a wait give up the processor.
constexpr Deadline kLongAgo = kAtOnce + 1;

// park_on_descriptor, which gives up the processor even for a file that is always ready.
int park_until_polled(int fd, short poll_events, Deadline deadline);

// For the callback of a watch whose descriptor has become ready: arms it for the next arrival,
// whether or not what is there now gets read.
void arm_for_next_arrival(Watch& watch, int fd, short poll_events);

// Wakes a waiter in one batch with the timers that are due, in the poll policy's order.
void wake_with_timers(ThreadImp* waiter, int result);

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_POLLED_H_
