#include "tests/soak/failing_allocations.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>

namespace soak {

thread_local bool malloc_may_fail = false;
thread_local bool mmap_may_fail = false;
thread_local uint64_t failed_allocations = 0;

namespace {

bool fails(bool may) {
  static std::minstd_rand random;
  if (!may || random() % 8 != 0) return false;
  ++failed_allocations;
  errno = ENOMEM;
  return true;
}

}  // namespace
}  // namespace soak

extern "C" {

void* __libc_malloc(size_t bytes);

void* malloc(size_t bytes) noexcept {
  return soak::fails(soak::malloc_may_fail) ? nullptr : __libc_malloc(bytes);
}

void* mmap(void* start, size_t bytes, int access, int flags, int fd, off_t offset) noexcept {
  if (soak::fails(soak::mmap_may_fail)) return MAP_FAILED;
  return reinterpret_cast<void*>(syscall(SYS_mmap, start, bytes, access, flags, fd, offset));
}
}
