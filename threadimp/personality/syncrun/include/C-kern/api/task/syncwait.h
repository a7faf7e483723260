/* Events. One thread at a time can wait for an event, and a signal with no waiter is lost.
 *
 * Zeroed memory is an event. While a thread waits for it, an event must stay allocated, and may
 * move only by initmove_syncevent. */

#ifndef CKERN_API_TASK_SYNCWAIT_H_
#define CKERN_API_TASK_SYNCWAIT_H_

#include <stdbool.h>

#include "C-kern/api/task/syncthread.h"

typedef struct syncevent_t syncevent_t;
typedef struct syncwait_t syncwait_t;

/* A waiting thread. Its instance owns it. */
struct syncwait_t {
  syncthread_t thread;
  syncevent_t* event;
  void* continuelabel;
};

struct syncevent_t {
  syncwait_t* waiting; /* NULL when nobody waits. */
};

#define syncevent_FREE {0}
#define syncevent_INIT(waiting) {(waiting)}

static inline syncwait_t* waiting_syncevent(const syncevent_t* event) { return event->waiting; }
static inline bool iswaiting_syncevent(const syncevent_t* event) { return event->waiting != 0; }
static inline bool isfree_syncevent(const syncevent_t* event) { return event->waiting == 0; }

/* Moves an event and its waiter, if it has one. `src` is not changed, and is no longer valid. */
static inline void initmovesafe_syncevent(syncevent_t* dest, const syncevent_t* src) {
  dest->waiting = src->waiting;
  if (dest->waiting) dest->waiting->event = dest;
}
static inline void initmove_syncevent(syncevent_t* dest, const syncevent_t* src) {
  initmovesafe_syncevent(dest, src);
}

#endif /* CKERN_API_TASK_SYNCWAIT_H_ */
