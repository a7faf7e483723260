/* A stackless thread: a function, and one pointer that it keeps from call to call.
 *
 * The function returns to yield. Its locals are lost then, and `signalstate` tells it why it is
 * called again. The syncthread_t itself moves between calls, so never keep its address. */

#ifndef CKERN_API_TASK_SYNCTHREAD_H_
#define CKERN_API_TASK_SYNCTHREAD_H_

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct syncthread_t syncthread_t;
typedef int (*syncthread_f)(syncthread_t* sthread, uint32_t signalstate);

typedef enum syncthread_signal_e {
  syncthread_signal_NULL,   /* An ordinary turn. */
  syncthread_signal_WAKEUP, /* The wait is over. */
  syncthread_signal_INIT,   /* The first call. */
  syncthread_signal_ABORT   /* The last call: release what the thread holds. */
} syncthread_signal_e;

struct syncthread_t {
  syncthread_f mainfct;
  void* state;
};

#define syncthread_FREE {0, 0}
#define syncthread_INIT(mainfct, state) {(mainfct), (state)}

static inline void init_syncthread(syncthread_t* sthread, syncthread_f mainfct, void* state) {
  sthread->mainfct = mainfct;
  sthread->state = state;
}
static inline void free_syncthread(syncthread_t* sthread) { init_syncthread(sthread, 0, 0); }
static inline bool isfree_syncthread(const syncthread_t* sthread) {
  return !sthread->mainfct && !sthread->state;
}

#define state_syncthread(sthread) ((sthread)->state)
static inline void setstate_syncthread(syncthread_t* sthread, void* state) {
  sthread->state = state;
}

/* Each calls the thread's function with one signal, and returns what it returns. */
static inline int callinit_syncthread(syncthread_t* sthread) {
  return sthread->mainfct(sthread, syncthread_signal_INIT);
}
static inline int callrun_syncthread(syncthread_t* sthread) {
  return sthread->mainfct(sthread, syncthread_signal_NULL);
}
static inline int callwakeup_syncthread(syncthread_t* sthread) {
  return sthread->mainfct(sthread, syncthread_signal_WAKEUP);
}
static inline int callabort_syncthread(syncthread_t* sthread) {
  return sthread->mainfct(sthread, syncthread_signal_ABORT);
}

/* Opens a thread's function: jumps to the label for the signal, or on WAKEUP to the address
 * `continuelabel`, which is normally continuelabel_syncrun(srun). Unknown signals count as ABORT.
 */
#define handlesignal_syncthread(signalstate, continuelabel, ONINIT, ONRUN, ONABORT) \
  do {                                                                              \
    switch (__builtin_expect((signalstate), syncthread_signal_NULL)) {              \
      case syncthread_signal_NULL:                                                  \
        goto ONRUN;                                                                 \
      case syncthread_signal_WAKEUP:                                                \
        SYNCTHREAD_INTERNAL_GOTO(continuelabel);                                    \
      case syncthread_signal_INIT:                                                  \
        goto ONINIT;                                                                \
      default:                                                                      \
        goto ONABORT;                                                               \
    }                                                                               \
  } while (0)

/* For a thread whose only state is its place: the first stores a label's address as the state, and
 * the second jumps to it. */
#define setcontinuelabel_syncthread(sthread, LABEL) \
  setstate_syncthread((sthread), SYNCTHREAD_INTERNAL_ADDRESS(LABEL))
#define continue_syncthread(sthread) SYNCTHREAD_INTERNAL_GOTO(state_syncthread(sthread))

/* The rest serves the macros, and is not for clients. */

/* gcc takes a stored label address for a dangling pointer to a local, unless it loses track. */
static inline void* syncthread_internal_opaque(void* address) {
  __asm__("" : "+r"(address));
  return address;
}
#define SYNCTHREAD_INTERNAL_ADDRESS(LABEL) syncthread_internal_opaque(__extension__&& LABEL)

#ifdef __clang__
/* clang refuses a computed goto in a function where it sees no label's address taken. */
#define SYNCTHREAD_INTERNAL_GOTO(address)                   \
  do {                                                      \
    __label__ syncthread_nowhere_;                          \
    (void)SYNCTHREAD_INTERNAL_ADDRESS(syncthread_nowhere_); \
    __extension__({ goto*(address); });                     \
  syncthread_nowhere_:                                      \
    __builtin_trap();                                       \
  } while (0)
#else
#define SYNCTHREAD_INTERNAL_GOTO(address) __extension__({ goto*(address); })
#endif

#ifdef __cplusplus
}
#endif

#endif /* CKERN_API_TASK_SYNCTHREAD_H_ */
