/* One of the queues of a SyncRun instance. Clients may read its length. */

#ifndef CKERN_API_TASK_SYNCQUEUE_H_
#define CKERN_API_TASK_SYNCQUEUE_H_

#include <stddef.h>

typedef struct syncqueue_t {
  void* last; /* Private. */
  size_t nrelements;
} syncqueue_t;

#define syncqueue_FREE {0, 0}
#define syncqueue_INIT syncqueue_FREE

static inline size_t len_syncqueue(const syncqueue_t* queue) { return queue->nrelements; }

#endif /* CKERN_API_TASK_SYNCQUEUE_H_ */
