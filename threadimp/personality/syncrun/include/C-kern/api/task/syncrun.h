/* SyncRun: a set of stackless threads, which runall_syncrun calls in turn.
 *
 *   static int worker(syncthread_t* self, uint32_t signal) {
 *     handlesignal_syncthread(signal, continuelabel_syncrun(&srun), start, start, aborted);
 *   start:
 *     waitforevent_syncrun(&srun, &go);
 *     exitthread_syncrun(&srun, 0);
 *   aborted:
 *     return 0;
 *   }
 *
 * Instances are independent, and need nothing of the thread package. One kernel thread at a time
 * may use an instance, which must not move while it has threads. A protocol error, or a lack of
 * memory, aborts only the thread that met it. An exception that leaves a thread ends the program.
 */

#ifndef CKERN_API_TASK_SYNCRUN_H_
#define CKERN_API_TASK_SYNCRUN_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "C-kern/api/task/syncqueue.h"
#include "C-kern/api/task/syncwlist.h"

#ifdef __cplusplus
extern "C" {
#endif

struct syncevent_t;
struct syncthread_t;

typedef struct syncrun_t syncrun_t;
typedef int (*syncrun_f)(struct syncthread_t* sthread, uint32_t signalstate);

typedef enum syncrun_returncode_e {
  syncrun_returncode_ABORT = -1 /* The exit code of a thread that was aborted. */
} syncrun_returncode_e;

/* What becomes of the running thread when its function returns. */
typedef enum syncrun_state_e {
  syncrun_state_CONTINUE, /* It is called again in the next pass. */
  syncrun_state_ABORT,    /* It is called at once with the signal ABORT, and removed. */
  syncrun_state_EXIT,     /* It is removed; the value returned is its exit code. */
  syncrun_state_WAIT      /* It waits as `waitinfo` says. */
} syncrun_state_e;

struct syncrun_t {
  /* 0: started. 1: running. 2: running, and awaited by its parent. 3 and 4: the same two kinds,
   * waiting. 5: the entries of all wait lists. 6: signalled through an event. */
  syncqueue_t queues[7];
  syncwlist_t wakeup_list; /* Signalled through a list. */
  struct {
    void* continuelabel;
    int retcode;
  } wakeup; /* Valid during a WAKEUP call. */
  struct {
    struct syncwlist_t* wlist;
    struct syncevent_t* event;
    void* continuelabel;
  } waitinfo; /* Valid while the state is WAIT. */
  struct {
    struct syncevent_t* laststarted; /* Stands for the exit of the thread last started. */
    struct syncthread_t* thread;
    uint8_t state; /* A syncrun_state_e. */
  } running;
  struct {
    void* storage;
    void* host;
  } internal; /* Private. */
};

/* An instance with no threads. It may be used without init_syncrun. */
#define syncrun_FREE {{syncqueue_FREE}, syncwlist_FREE, {0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0}}

/* Returns 0; allocates nothing. */
int init_syncrun(syncrun_t* srun);

/* Removes every thread without calling it, and clears the events that they wait for. May be
 * repeated. Returns 0, or EINPROGRESS inside one of the instance's threads. */
int free_syncrun(syncrun_t* srun);

/* True when there is no thread and no list entry. */
bool isfree_syncrun(const syncrun_t* srun);

/* The threads not yet called, those called in each pass, and those that wait. A signalled thread
 * waits until it has run; the running thread counts where it came from. */
size_t leninitqueue_syncrun(const syncrun_t* srun);
size_t lenrunqueue_syncrun(const syncrun_t* srun);
size_t lenwaitqueue_syncrun(const syncrun_t* srun);

/* During a WAKEUP call: where to resume, and the exit code of the thread that was awaited. */
#define continuelabel_syncrun(srun) ((srun)->wakeup.continuelabel)
#define retcode_syncrun(srun) ((srun)->wakeup.retcode)

/* Adds a thread whose state is `initarg`. Returns 0, ENOMEM, or EINVAL if `mainfct` is NULL.
 * <syncrun_bridge.h> adds EFAULT. */
int startthread_syncrun(syncrun_t* srun, syncrun_f mainfct, void* initarg);

/* The same, but the state is a pointer-aligned buffer, given in *initarg for the caller to fill.
 * It lasts until the end of the INIT call, and of an ABORT call straight after that. */
int startthread2_syncrun(syncrun_t* srun, syncrun_f mainfct, uint8_t initargsize, void** initarg);

/* These two return from the thread's function. */
#define abortthread_syncrun(srun) \
  do {                            \
    setstateabort_syncrun(srun);  \
    return 0;                     \
  } while (0)
#define exitthread_syncrun(srun, err) \
  do {                                \
    setstateexit_syncrun(srun);       \
    return (err);                     \
  } while (0)

/* The waits return from the thread's function, and handlesignal_syncthread jumps back into them.
 * Locals do not survive that, nor does any other operand of the expression around the wait.
 *
 * waitforexit_syncrun waits for the thread last started in this same call, and gives its exit code.
 * The caller is aborted if there is none or that start failed, if the event is NULL or has a
 * waiter, or if the list holds another instance's threads. */
#define waitforexit_syncrun(srun)                                                                  \
  SYNCRUN_INTERNAL_WAIT(setstatewait_syncrun((srun), (srun)->running.laststarted, syncrun_label_), \
                        retcode_syncrun(srun))
#define waitforevent_syncrun(srun, syncevent) \
  SYNCRUN_INTERNAL_WAIT(setstatewait_syncrun((srun), (syncevent), syncrun_label_), (void)0)
#define waitforlist_syncrun(srun, syncwlist) \
  SYNCRUN_INTERNAL_WAIT(setstatewaitlist_syncrun((srun), (syncwlist), syncrun_label_), (void)0)

/* Each queues wake-ups for runall_syncrun; none runs a thread or allocates. The event or the
 * entries are free for reuse at once. They return 0, also if nobody waits, or EINVAL if the waiter
 * is not this instance's or the event is a plain copy. */
int signalevent_syncrun(syncrun_t* srun, struct syncevent_t* syncevent);
int signalfirst_syncrun(syncrun_t* srun, struct syncwlist_t* syncwlist);
int signalall_syncrun(syncrun_t* srun, struct syncwlist_t* syncwlist);

/* One pass: the running threads, then the started ones until none is left, then those signalled so
 * far, by list and then by event. A parent runs as soon as the child that it awaits has ended.
 * Never blocks. Returns 0, or EINPROGRESS inside one of the instance's threads. */
int runall_syncrun(syncrun_t* srun);

/* Gives each running and waiting thread its ABORT call. Threads not yet called stay. Wait lists
 * keep their length, but those entries wake nobody. Returns as runall_syncrun does. */
int abortall_syncrun(syncrun_t* srun);

/* What the macros call. An exit or a wait in any state but CONTINUE makes the state ABORT. */
void setstateabort_syncrun(syncrun_t* srun);
void setstateexit_syncrun(syncrun_t* srun);
void setstatewait_syncrun(syncrun_t* srun, struct syncevent_t* event, void* continuelabel);
void setstatewaitlist_syncrun(syncrun_t* srun, struct syncwlist_t* wlist, void* continuelabel);

/* Runs a short program on an instance of its own. Returns 0 if it behaved, else an errno value. */
int unittest_task_syncrun(void);

/* The rest serves the macros, and is not for clients. */

#ifdef __clang__
/* From version 17, clang refuses a computed goto if it finds the address of a label inside a
 * statement expression, though it still generates the jump correctly. It does not look in the bound
 * of a cast's array type, which is evaluated all the same. */
/* clang-format off */
#define SYNCRUN_INTERNAL_TAKE_ADDRESS(variable, LABEL)     \
  _Pragma("clang diagnostic push")                         \
  _Pragma("clang diagnostic ignored \"-Wvla\"")            \
  (void)(char (*)[((variable) = &&LABEL) != 0])&(variable); \
  _Pragma("clang diagnostic pop")
/* clang-format on */
#else
/* gcc takes a stored label address for a dangling pointer to a local, unless it loses track. */
#define SYNCRUN_INTERNAL_TAKE_ADDRESS(variable, LABEL) __asm__("" : "=r"(variable) : "0"(&&LABEL));
#endif

#define SYNCRUN_INTERNAL_WAIT(begin_wait, result)                    \
  (__extension__({                                                   \
    __label__ syncrun_resume_;                                       \
    {                                                                \
      void* syncrun_label_ = 0;                                      \
      SYNCRUN_INTERNAL_TAKE_ADDRESS(syncrun_label_, syncrun_resume_) \
      begin_wait;                                                    \
      return 0;                                                      \
    }                                                                \
  syncrun_resume_:;                                                  \
    result;                                                          \
  }))

#ifdef __cplusplus
}
#endif

#endif /* CKERN_API_TASK_SYNCRUN_H_ */
