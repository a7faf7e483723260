/* Wait lists: any number of threads of one instance, woken in the order in which they came.
 *
 * Zeroed memory is an empty list. The entries belong to the instance: after free_syncrun, a list
 * that had any needs init_syncwlist. */

#ifndef CKERN_API_TASK_SYNCWLIST_H_
#define CKERN_API_TASK_SYNCWLIST_H_

#include <stdbool.h>
#include <stddef.h>

#include "C-kern/api/task/syncqueue.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct syncwlist_t {
  void* next; /* Private. */
  void* prev; /* Private. */
  size_t nrnodes;
} syncwlist_t;

#define syncwlist_FREE {0, 0, 0}

void init_syncwlist(syncwlist_t* wlist);

/* Moves the entries to `dest`, and leaves `src` empty. */
void initmove_syncwlist(syncwlist_t* dest, syncwlist_t* src);

/* Drops the entries and wakes nobody: their threads wait until abortall_syncrun. `wlistqueue` is
 * the instance's &queues[5]. Returns 0, or EINVAL if the entries are not that queue's. */
int free_syncwlist(syncwlist_t* wlist, syncqueue_t* wlistqueue);

static inline size_t len_syncwlist(const syncwlist_t* wlist) { return wlist->nrnodes; }
static inline bool isempty_syncwlist(const syncwlist_t* wlist) { return wlist->nrnodes == 0; }

/* True before init_syncwlist and after free_syncwlist. */
static inline bool isfree_syncwlist(const syncwlist_t* wlist) {
  return !wlist->next && !wlist->prev && !wlist->nrnodes;
}

#ifdef __cplusplus
}
#endif

#endif /* CKERN_API_TASK_SYNCWLIST_H_ */
