// The frame layouts of the functions that fork.

#ifndef THREADIMP_PERSONALITY_LWP_LAYOUTS_H_
#define THREADIMP_PERSONALITY_LWP_LAYOUTS_H_

#include "gthread/arch/fork/fork.h"

namespace threadimp::lwp {

// Unwinding takes microseconds, so it is done once for each call site. Faults in the name of `call`
// if the caller has no unwind information, and throws if out of memory.
const gthread::arch::FrameLayout& layout_of(const gthread::arch::CallerState& caller,
                                            const char* call);

}  // namespace threadimp::lwp

#endif  // THREADIMP_PERSONALITY_LWP_LAYOUTS_H_
