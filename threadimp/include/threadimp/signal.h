/* Waiting for POSIX signals. Part of <threadimp.h>.
 *
 *   static const int stop[] = {SIGINT, SIGTERM};
 *   Thread_Signals* signals = Thread_Signals_New(stop, 2);
 *   int number;
 *   Thread_Signals_Wait(signals, &number, -1);
 *
 * The signals are caught by a handler, with SA_RESTART, on whichever kernel thread they reach. No
 * signal mask is changed, so one that every kernel thread blocks never arrives. */

#ifndef THREADIMP_SIGNAL_H_
#define THREADIMP_SIGNAL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A set of caught signals. It belongs to the kernel thread that made it, and faults on any other.
 * Every set in the process that holds a signal gets it. */
typedef struct Thread_Signals Thread_Signals;

/* From now on each of the signals is kept until it is waited for; repeats of a kept one merge.
 * NULL and ENOMEM; EMFILE; or EINVAL for an empty list, a signal that cannot be caught, or one that
 * reports a crash (SIGSEGV, SIGBUS, SIGFPE, SIGILL). */
Thread_Signals* Thread_Signals_New(const int* numbers, size_t count);

/* Takes one signal, and stores its number unless `number` is NULL. Signals that are kept together
 * take turns, from the lowest. Returns 0, or the result of a failed wait. */
int Thread_Signals_Wait(Thread_Signals* signals, int* number, int64_t timeout);

/* Drops what is kept. A signal that no other set holds gets its earlier action back. Faults if the
 * set has waiters. NULL is ignored. */
void Thread_Signals_Free(Thread_Signals* signals);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_SIGNAL_H_ */
