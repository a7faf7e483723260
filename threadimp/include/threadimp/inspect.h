/* What this kernel thread's scheduler holds, and who waits for what. Part of <threadimp.h>.
 *
 * The structures here may grow, so each call takes the size of the caller's. */

#ifndef THREADIMP_INSPECT_H_
#define THREADIMP_INSPECT_H_

#include <stddef.h>
#include <stdint.h>
#include <threadimp/thread.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Thread_Counters {
  uint64_t threads; /* Alive now, not counting the Undertaker and the master */
  uint64_t created;
  uint64_t reaped; /* Ended, and disposed of by the Undertaker */
  uint64_t switches;
  uint64_t bytes_copied; /* Frames copied, out and in */
  uint64_t bytes_held;   /* Control blocks, swap areas and stacks in use */
  uint64_t bytes_pooled; /* The same, kept for the next threads */
  /* The polls that a timer or a descriptor was waiting for, and the microseconds for which threads
   * ran between them: in all, and at most. An event may be noticed that much late. */
  uint64_t polls;
  uint64_t time_between_polls;
  uint64_t longest_between_polls;
} Thread_Counters;

void Thread_Get_Counters(Thread_Counters* counters, size_t size);

typedef struct Thread_Info {
  uint64_t id;       /* Counts up from 1 with each thread created, and wraps at 2^32 */
  const char* name;  /* As Thread_Name */
  const char* state; /* "running", "ready", "waiting" or "ended" */
  /* NULL, or "Thread_Ready", "time", "descriptor", "thread", "semaphore", "mutex" and so on */
  const char* waits_for;
  const void* object; /* The thread or sync object that it waits for, or NULL */
  int64_t timeout;    /* The time that its wait has left, or -1 */
  size_t live_bytes;  /* Its frames, when it last stopped running */
  size_t stack_bytes; /* 0 for a swapped thread */
  int fd;             /* The descriptor that it waits for, or -1 */
  int priority;
} Thread_Info;

/* NULL stands for the caller. */
void Thread_Get_Info(const ThreadImp* thread, Thread_Info* info, size_t size);

/* Lists the living threads, oldest first: NULL gives the first, and comes after the last. */
ThreadImp* Thread_Next(const ThreadImp* thread);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_INSPECT_H_ */
