/* Calls that would block every thread, such as a disk read or a database client's query: a
 * helper kernel thread makes them while only the caller waits. Part of <threadimp.h>.
 *
 *   static void measure(const void* path, void* status) { stat(path, status); }
 *   ...
 *   Thread_Await_Blocking(measure, path, strlen(path) + 1, &status, sizeof status);
 *
 * The helper works on copies, because a swapped caller's frames are away meanwhile. */

#ifndef THREADIMP_BLOCKING_H_
#define THREADIMP_BLOCKING_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It runs with the caller's signal mask, errno and floating-point control, and no scheduler. Both
 * copies are aligned as by malloc. */
typedef void Thread_Blocking_Proc(const void* input, void* output);

/* Calls `proc` with a copy of the input and a zeroed output, and then copies back the output and
 * errno. Calls start in order, as helpers come free. Once `proc` has begun the caller waits for it,
 * even if it is cancelled. So the input may point to anything that outlives this call, except the
 * locals of a swapped caller. A word of it that does is refused, so zero its unused bytes.
 *
 * Returns 0 if `proc` has run. Otherwise ECANCELED; EFAULT for such a word; EINVAL; ENOMEM; EMFILE;
 * EAGAIN if no helper can be started; or ECHILD in the child of a fork made meanwhile. */
int Thread_Await_Blocking(Thread_Blocking_Proc* proc, const void* input, size_t input_size,
                          void* output, size_t output_size);

/* The same, but a caller that times out or is cancelled leaves at once while `proc` runs on.
 *
 * Whatever the input points to must outlive `proc`. A word of it that points into the caller's
 * frames is refused, unless that is the master with no timeout. So zero its unused bytes.
 *
 * Returns as Thread_Await_Blocking does, or the result of a failed wait.
 *
 * `discard`, which may be NULL, frees what the input and output own when the caller cannot. It is
 * called once, on either kernel thread, after a kill or any failure but EINVAL and ECHILD. By then
 * `proc` has returned, or will never run and the output is zero. It must not wait. */
int Thread_Call_Blocking(Thread_Blocking_Proc* proc, Thread_Blocking_Proc* discard,
                         const void* input, size_t input_size, void* output, size_t output_size,
                         int64_t timeout);

/* The most helpers that those two calls have at once, at first 16. They start on demand and end
 * after ten idle seconds. Works without a scheduler. Returns 0, or EINVAL for 0. */
int Thread_Set_Helper_Limit(unsigned limit);

/* ---- Further pools ----
 * Calls wait only for the helpers of their own pool, so slow ones cannot hold up the rest. The
 * package's name lookups have a pool to themselves. */

/* Any kernel thread may use it. It lasts as long as the process, so make it once. */
typedef struct Thread_Helpers Thread_Helpers;

/* Works without a scheduler. NULL and ENOMEM, or EINVAL for a limit of 0. */
Thread_Helpers* Thread_Helpers_New(unsigned limit);

/* Thread_Await_Blocking and Thread_Call_Blocking in that pool; or, with NULL, in their own. */
int Thread_Helpers_Await(Thread_Helpers* helpers, Thread_Blocking_Proc* proc, const void* input,
                         size_t input_size, void* output, size_t output_size);
int Thread_Helpers_Call(Thread_Helpers* helpers, Thread_Blocking_Proc* proc,
                        Thread_Blocking_Proc* discard, const void* input, size_t input_size,
                        void* output, size_t output_size, int64_t timeout);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_BLOCKING_H_ */
