#ifndef THREADIMP_SCHEDULER_PROCESSORS_H_
#define THREADIMP_SCHEDULER_PROCESSORS_H_

#include <sched.h>

#include <array>

namespace threadimp::internal {

// The most that Linux can be built for. It refuses a set that is smaller than its own.
constexpr int kMostProcessors = 8192;
using ProcessorSet = std::array<cpu_set_t, kMostProcessors / CPU_SETSIZE>;

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_PROCESSORS_H_
