#include "gthread/memory/pages.h"

#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <span>

#include "gthread/memory/leaks.h"
#include "gthread/memory/memcheck.h"

namespace gthread::internal {
namespace {

// MADV_GUARD_INSTALL, from Linux 6.13. Unlike mprotect it splits no mapping, so the number of
// stacks is not bound by vm.max_map_count.
constexpr int kInstallGuard = 102;

constinit std::atomic<bool> has_protected_a_guard = false;

bool protect_guard(char* start, size_t bytes) {
  has_protected_a_guard = true;
  return mprotect(start, bytes, PROT_NONE) == 0;
}

char* map_anywhere(size_t bytes, Placement placement, size_t alignment) {
  // MAP_STACK keeps huge pages out, which would make untouched bytes resident.
  return map_anonymous(bytes, PROT_READ | PROT_WRITE, MAP_STACK, placement, alignment);
}

char* map_aligned(size_t bytes, Placement placement, size_t alignment) {
  // The kernel puts a mapping next to the last one, so after the first this is nearly always right.
  char* start = map_anywhere(bytes, placement, alignment);
  if (reinterpret_cast<uintptr_t>(start) % alignment == 0) return start;
  unmap_pages(start, bytes);

  const size_t spare = alignment - arch::page_bytes();
  start = map_anywhere(bytes + spare, placement, alignment);
  if (start == nullptr) return nullptr;
  const size_t before = -reinterpret_cast<uintptr_t>(start) % alignment;
  if (before > 0) unmap_pages(start, before);
  if (before < spare) unmap_pages(start + before + bytes, spare - before);
  return start + before;
}

bool install_guard(char* start, size_t bytes) {
  // An emulator or a sandbox may accept advice and ignore it, so the first guard is tried out.
  static constinit std::atomic<bool> is_proven = false;
  if (madvise(start, bytes, kInstallGuard) == 0 &&
      (is_proven ||
       (madvise(start, arch::page_bytes(), MADV_POPULATE_READ) != 0 && errno == EFAULT))) {
    is_proven.store(true, std::memory_order_relaxed);
    return true;
  }
  return protect_guard(start, bytes);
}

// As glibc decides for a pthread's stack. GNU C's nested functions put code there.
bool stacks_are_executable() {
  const auto asks_for_it = [](dl_phdr_info* object, size_t /*size*/, void* /*unused*/) -> int {
    return std::ranges::any_of(std::span(object->dlpi_phdr, object->dlpi_phnum),
                               [](const auto& header) {
                                 return header.p_type == PT_GNU_STACK &&
                                        (header.p_flags & PF_X) != 0;
                               })
               ? 1
               : 0;
  };
  static const bool executable = dl_iterate_phdr(asks_for_it, nullptr) != 0;
  return executable;
}

}  // namespace

char* map_anonymous(size_t bytes, int protection, int flags, Placement placement,
                    size_t alignment) {
  flags |= MAP_PRIVATE | MAP_ANONYMOUS;
  void* start = placement == Placement::kBelow2GiB
                    ? arch::map_below_2gib(bytes, alignment, protection, flags)
                    : mmap(nullptr, bytes, protection, flags, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
}

char* map_pages(size_t bytes, Placement placement, size_t alignment) {
  char* start = map_aligned(bytes, placement, alignment);
  if (start != nullptr) tools::leaks::add_root(start, {start, bytes});
  return start;
}

char* map_stack(size_t bytes, size_t guard_bytes, Placement placement, size_t alignment) {
  char* start = map_aligned(bytes, placement, alignment);
  if (start == nullptr) return nullptr;
  const int saved_errno = errno;
  // Where a security policy refuses this, the stack still serves all other code.
  if (stacks_are_executable()) mprotect(start, bytes, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (guard_bytes > 0 && !install_guard(start, guard_bytes)) {
    unmap_pages(start, bytes);
    return nullptr;
  }
  // A leak checker cannot tell this kind of guard from memory, and must keep out of it.
  tools::leaks::add_root(start, {start + guard_bytes, bytes - guard_bytes});
  tools::memcheck::mark(tools::memcheck::kMakeInaccessible, start, start + guard_bytes);
  errno = saved_errno;
  return start;
}

bool guards_are_mappings() { return has_protected_a_guard; }

void unmap_pages(void* start, size_t bytes) {
  const int saved_errno = errno;
  tools::leaks::remove_root(start);
  // At vm.max_map_count the kernel cannot make a hole, but it can still take the memory back.
  if (munmap(start, bytes) != 0) madvise(start, bytes, MADV_DONTNEED);
  errno = saved_errno;
}

bool discard_pages(void* start, size_t bytes) {
  const int saved_errno = errno;
  const bool done = madvise(start, bytes, MADV_DONTNEED) == 0;
  errno = saved_errno;
  return done;
}

void extend_stack_to(const char* address) {
  // The kernel reads the word, and returns at once. Where a read of ours would crash, it fails.
  const int saved_errno = errno;
  const tools::memcheck::Muted below_the_stack_pointer;
  const timespec no_time{};
  syscall(SYS_futex, reinterpret_cast<uintptr_t>(address) & -sizeof(int), FUTEX_WAIT_PRIVATE, 1,
          &no_time);
  errno = saved_errno;
}

StackBounds kernel_thread_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &low, &bytes);
  pthread_attr_destroy(&attributes);
  return {static_cast<char*>(low), static_cast<char*>(low) + bytes};
}

}  // namespace gthread::internal
