// Sleeping until a time of day, with timers that run on the monotonic clock.
//
// time() does not follow the virtual clock, so under that a sleep lasts for the whole seconds that
// are left when it begins. A client that sleeps until time() + n again and again gets n each time.

#ifndef THREADIMP_PERSONALITY_COMMON_WALL_CLOCK_H_
#define THREADIMP_PERSONALITY_COMMON_WALL_CLOCK_H_

#include <ctime>

#include "threadimp/personality/common/package.h"

namespace threadimp::personality {

// A deadline just before the wall clock reaches `until`. It is the same for equal times, so that
// their sleepers wake together.
Deadline deadline_for(time_t until);

// For when that deadline has passed. Returns true once time() agrees, which lags the clock by up to
// a kernel tick; or false if the clock has been set back.
bool await_second(time_t until);

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_WALL_CLOCK_H_
