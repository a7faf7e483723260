// Two of the release's suites call these internal functions, in cases that run.sh leaves out.

#ifndef TESTS_PACKAGING_RELEASED_INTERNAL_THREADIMP_PERSONALITY_H_
#define TESTS_PACKAGING_RELEASED_INTERNAL_THREADIMP_PERSONALITY_H_

#include <threadimp.h>

#include <cstdlib>

namespace threadimp::personality {

inline void kill(ThreadImp* /*thread*/) { std::abort(); }
inline void poll_timers() { std::abort(); }

}  // namespace threadimp::personality

#endif  // TESTS_PACKAGING_RELEASED_INTERNAL_THREADIMP_PERSONALITY_H_
