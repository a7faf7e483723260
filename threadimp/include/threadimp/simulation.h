/* A virtual clock and a shuffled schedule, for tests. Part of <threadimp.h>. The Boost.Test fixture
 * in <threadimp/testing.hpp> is built on these calls, and one for another framework can be. */

#ifndef THREADIMP_SIMULATION_H_
#define THREADIMP_SIMULATION_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Thread_Now and every timeout follow a clock that stands still while threads run, and jumps to the
 * next deadline when all of them wait. So that threads which never all wait can see time pass, it
 * also takes a step after every 100,000 turns: 1 ms at first, and twice as much each time.
 *
 * The clock waits up to two real seconds for a blocking call, or for another kernel thread. */
#define THREAD_VIRTUAL_CLOCK 1

/* Acts as GTHREAD_CHECK=locals does: the first touch of a waiting swapped thread's local ends the
 * process, with a report. It has no effect if GTHREAD_CHECK is "off", or if a swapped thread that
 * was made without the check is alive. */
#define THREAD_CHECK_LOCALS 4

/* Set `size` to sizeof the structure. Every other field has its default when it is 0. */
typedef struct Thread_Simulation_Options {
  size_t size;
  uint64_t flags;
  /* Unless it is 0, each turn goes to a thread drawn from the first 64 that are ready at the
   * highest priority. The same seed makes the same draws. */
  uint64_t shuffle_seed;
  /* How long, in real time, the virtual clock waits before each jump for an awaited descriptor or
   * signal. Only a peer outside this kernel thread needs any. */
  int64_t descriptor_grace;
  /* When this much virtual time has passed, Thread_Run or the master's present wait returns
   * ETIMEDOUT. Unlike a timeout it hides no deadlock. */
  int64_t time_limit;
} Thread_Simulation_Options;

#define THREAD_SIMULATION_OPTIONS_INIT {sizeof(Thread_Simulation_Options), 0, 0, 0, 0}

/* Starts a simulation on this kernel thread, in place of any earlier one; NULL ends it. A virtual
 * clock starts from the present time. When it ends the time goes back to the real one, and
 * deadlines stay as they are. Returns 0; ENOMEM; or EINVAL for an unknown flag or negative time. */
int Thread_Simulate(const Thread_Simulation_Options* options);

/* Ends every thread where it stands, so that a failed test leaves none to the next. Per-thread data
 * is destroyed, but not C++ locals, and locks stay held. Faults inside a thread. */
void Thread_Kill_All(void);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_SIMULATION_H_ */
