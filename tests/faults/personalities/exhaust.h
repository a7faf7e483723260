/* Leaves a test's process with no memory, and gives it back. */

#ifndef TESTS_FAULTS_PERSONALITIES_EXHAUST_H_
#define TESTS_FAULTS_PERSONALITIES_EXHAUST_H_

#include <stdlib.h>
#include <sys/resource.h>

static struct rlimit usual_limit;
static void* volatile hoard;

/* RLIMIT_AS would stop the stack growing too. A limit of 0 would mean none. */
static inline void exhaust_memory(void) {
  getrlimit(RLIMIT_DATA, &usual_limit);
  setrlimit(RLIMIT_DATA, &(struct rlimit){1, usual_limit.rlim_max});
  /* Every size, since malloc keeps freed blocks by theirs. */
  for (size_t size = 2048; size > 0; size -= 8) {
    for (void** block = NULL; (block = malloc(size)) != NULL; hoard = block) *block = hoard;
  }
}

static inline void restore_memory(void) { setrlimit(RLIMIT_DATA, &usual_limit); }

#endif /* TESTS_FAULTS_PERSONALITIES_EXHAUST_H_ */
