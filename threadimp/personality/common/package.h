// The scheduler's interface, whose names this folder uses unqualified.

#ifndef THREADIMP_PERSONALITY_COMMON_PACKAGE_H_
#define THREADIMP_PERSONALITY_COMMON_PACKAGE_H_

#include "threadimp/scheduler/interface.h"

namespace threadimp::personality {
using namespace sched;  // NOLINT(google-build-using-namespace)
}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_PACKAGE_H_
