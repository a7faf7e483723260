// The thread flags LWP_STACKCHECK and LWP_PRINT.

#ifndef THREADIMP_PERSONALITY_EMPIRE_CHECKS_H_
#define THREADIMP_PERSONALITY_EMPIRE_CHECKS_H_

#include "threadimp/personality/empire/proc.h"

namespace threadimp::empire {

// Runs the entry of a thread with LWP_STACKCHECK between its guard bands.
void run_between_bands(lwpProc& proc);

// Aborts if the thread has LWP_STACKCHECK and its stack is damaged.
void check_stack(const lwpProc& proc);

// Prints a line if the thread has LWP_PRINT.
void trace(const lwpProc& proc, const char* event);

// The switch hook for both, needed once any thread has a flag.
void check_and_trace(ThreadImp* next);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_CHECKS_H_
