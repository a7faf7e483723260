// Memory straight from the kernel, for stacks and pools.

#ifndef GTHREAD_MEMORY_PAGES_H_
#define GTHREAD_MEMORY_PAGES_H_

#include <cstddef>

#include "gthread/arch/arch.h"

namespace gthread::internal {

enum class Placement : bool { kAnywhere, kBelow2GiB };

constexpr size_t round_up(size_t value, size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// mmap of anonymous memory, or null. A low mapping is at a multiple of `alignment` if that is easy.
char* map_anonymous(size_t bytes, int protection, int flags, Placement placement,
                    size_t alignment = arch::kSmallestPageBytes);

// Zeroed pages at a multiple of `alignment`, or null.
char* map_pages(size_t bytes, Placement placement, size_t alignment = arch::kSmallestPageBytes);

// The same, of which the lowest `guard_bytes` fault when touched.
char* map_stack(size_t bytes, size_t guard_bytes, Placement placement,
                size_t alignment = arch::kSmallestPageBytes);

// Whether map_stack has had to make a guard a mapping of its own, as it must before Linux 6.13.
bool guards_are_mappings();

// These two leave errno alone. The second keeps the addresses, which then read as zeros; it returns
// false if the pages are locked.
void unmap_pages(void* start, size_t bytes);
bool discard_pages(void* start, size_t bytes);

// Makes the calling kernel thread's stack reach down to `address`, which costs no memory. The first
// kernel thread's stack grows on demand, and cannot once the address space has run out.
void extend_stack_to(const char* address);

// The calling kernel thread's own stack; both null if they cannot be found.
struct StackBounds {
  char* low = nullptr;
  char* high = nullptr;
};
StackBounds kernel_thread_stack();

}  // namespace gthread::internal

#endif  // GTHREAD_MEMORY_PAGES_H_
