// The watchdog: a kernel thread that reports a scheduler which has stopped switching.

#ifndef THREADIMP_DEBUG_STALL_H_
#define THREADIMP_DEBUG_STALL_H_

namespace threadimp::debug {

// Each is for the calling kernel thread's scheduler.

// False if out of memory or of kernel threads.
bool watch_for_stalls_if_asked();
void stop_watching_for_stalls();

// The child of a fork has no watchdog until its threads run, since most children only exec.
void resume_stall_watch();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_STALL_H_
