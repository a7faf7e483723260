#ifndef THREADIMP_STARTUP_H_
#define THREADIMP_STARTUP_H_

#include <cstdint>

namespace threadimp::sched {

// Thread_Module_Init, unless it has been done, with a cushion ample for an unchanged main: a
// quarter of the stack, up to 1 MiB. Returns 0 or an errno value.
int ensure_initialised(uint64_t module_flags = 0);

}  // namespace threadimp::sched

#endif  // THREADIMP_STARTUP_H_
