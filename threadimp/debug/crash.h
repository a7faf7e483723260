// The SIGSEGV handler. It explains a stack overflow, or the use of a waiting thread's local, and
// ends the process. Any other SIGSEGV goes where it would have gone without the package.

#ifndef THREADIMP_DEBUG_CRASH_H_
#define THREADIMP_DEBUG_CRASH_H_

namespace threadimp::debug {

// Installs the handler, and gives this kernel thread a signal stack unless it has one. Does
// nothing under GTHREAD_CRASH_HANDLER=off. False if out of memory.
bool prepare_for_crashes();

// For when the kernel thread's scheduler is released.
void release_crash_stack();

// Puts the handler in front of any that the program has installed since, and puts back the signal
// stack if the program has left none. Does nothing on a kernel thread that was not prepared.
void claim_crash_signal();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_CRASH_H_
