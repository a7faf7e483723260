// Sleeping until a time of day, with timers that run on the monotonic clock.

#ifndef THREADIMP_PERSONALITY_EMPIRE_WALL_CLOCK_H_
#define THREADIMP_PERSONALITY_EMPIRE_WALL_CLOCK_H_

#include <ctime>

#include "threadimp/personality.h"

namespace threadimp::empire {

// A deadline just before the wall clock reaches `until`. It is the same for equal times, so that
// their sleepers wake together.
personality::Deadline deadline_for(time_t until);

// For when that deadline has passed. Returns true once time() agrees, which lags the clock by up to
// a kernel tick; or false if the clock has been set back.
bool await_second(time_t until);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_WALL_CLOCK_H_
