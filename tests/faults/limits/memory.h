/* Measuring and limiting the memory of this process, without using the heap. */

#ifndef TESTS_FAULTS_LIMITS_MEMORY_H_
#define TESTS_FAULTS_LIMITS_MEMORY_H_

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/faults/check.h"

static inline long bytes_of(const char* path, const char* field) {
  char text[4096] = "";
  const int fd = open(path, O_RDONLY);
  CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
  const char* line = strstr(text, field);
  CHECK(line);
  return atol(line + strlen(field)) << 10;
}

static inline long resident_bytes(void) {
  return bytes_of("/proc/self/smaps_rollup", "Anonymous:");
}

static inline long mapped_bytes(void) { return bytes_of("/proc/self/status", "VmSize:"); }

static inline void allow_only(long more_bytes) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
  limit.rlim_cur = mapped_bytes() + more_bytes;
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Takes all that malloc can give, as a list for free_all. */
static inline void* use_up_heap(void) {
  void* blocks = 0;
  for (size_t size = 1 << 20; size >= 16; size -= size > 1024 ? size / 2 : 16) {
    for (void* block; (block = malloc(size)); blocks = block) *(void**)block = blocks;
  }
  return blocks;
}

static inline void free_all(void* blocks) {
  while (blocks) {
    void* next = *(void**)blocks;
    free(blocks);
    blocks = next;
  }
}

#endif /* TESTS_FAULTS_LIMITS_MEMORY_H_ */
