// Guarded stack segments.

#include <kmem.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <mutex>
#include <new>
#include <unordered_map>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/memory/pages.h"
#include "gthread/segments.h"

namespace internal = gthread::internal;

namespace {

size_t page_bytes() { return internal::segment_page_bytes(); }

enum Result : short {
  kDone = 0,
  kNoMemory = 1,
  kInvalid = 2,
  kOutOfBounds = 3,
  kInUse = 4,
  kTooLarge = 5,
  kNoAddressSpace = 15,
};

struct Segment {
  size_t bytes;
  uint32_t guard_bytes;
};

struct Registry {
  std::mutex mutex;
  std::unordered_map<const void*, Segment> segments;
};

// Never destroyed, since a client's destructors may release stacks at exit.
Registry& registry() {
  static Registry* const instance = [] {
    // Not on the heap, which may have run out.
    alignas(Registry) static std::array<std::byte, sizeof(Registry)> storage;
    auto* const made = new (storage.data()) Registry;
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *instance;
}

bool are_valid(unsigned options) {
  return options % ST_GROWTH <= ST_COF && options % ST_RSE / ST_GROWTH <= 100 &&
         options / ST_RSE <= 100;
}

char* map_segment(const Segment& segment) {
  for (const auto placement : {internal::Placement::kBelow2GiB, internal::Placement::kAnywhere}) {
    char* start = internal::map_stack(segment.bytes, segment.guard_bytes, placement, page_bytes());
    if (start != nullptr) return start;
  }
  return nullptr;
}

// mmap says ENOMEM for both. Inaccessible pages take addresses, but commit no memory.
Result what_ran_out(size_t bytes) {
  void* probe = mmap(nullptr, bytes + page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return kNoAddressSpace;
  internal::unmap_pages(probe, bytes + page_bytes());
  return kNoMemory;
}

bool is_in_use(const char* start, size_t bytes) {
  const auto overlaps = [&](const void* other, size_t other_bytes) {
    const auto* low = static_cast<const char*>(other);
    return low < start + bytes && start < low + other_bytes;
  };
  stack_t signal_stack{};
  sigaltstack(nullptr, &signal_stack);
  return overlaps(gthread::arch::stack_pointer(), 1) ||
         ((signal_stack.ss_flags & SS_DISABLE) == 0 &&
          overlaps(signal_stack.ss_sp, signal_stack.ss_size));
}

}  // namespace

uint32_t internal::segment_guard_bytes(const void* start) {
  // Spares nearly every other stack the lock.
  if (reinterpret_cast<uintptr_t>(start) % page_bytes() != 0) return 0;
  auto& [mutex, segments] = registry();
  const std::lock_guard lock(mutex);
  const auto found = segments.find(start);
  return found == segments.end() ? 0 : found->second.guard_bytes;
}

short STACK_ALLOCATE_(unsigned int* stacksize, unsigned int guardsize, void** stackaddr,
                      unsigned int stackoptions) {
  if (stacksize == nullptr || stackaddr == nullptr) return kOutOfBounds;
  if (!are_valid(stackoptions)) return kInvalid;
  const size_t guard = internal::round_up(std::max(guardsize, 1U), page_bytes());
  const size_t bytes =
      std::max(internal::round_up(*stacksize, page_bytes()), guard + (2 * page_bytes()));
  if (bytes > size_t{USERSTACK_MAX}) return kTooLarge;

  const Segment segment{.bytes = bytes, .guard_bytes = static_cast<uint32_t>(guard)};
  char* start = map_segment(segment);
  if (start == nullptr) return what_ran_out(bytes);
  try {
    const std::lock_guard lock(registry().mutex);
    registry().segments[start] = segment;
  } catch (const std::bad_alloc&) {
    internal::unmap_pages(start, bytes);
    return kNoMemory;
  }
  *stacksize = bytes;
  *stackaddr = start;
  return kDone;
}

short STACK_DEALLOCATE_(void* stackaddr) {
  auto& [mutex, segments] = registry();
  const std::lock_guard lock(mutex);
  const auto found = segments.find(stackaddr);
  if (found == segments.end()) return kInvalid;
  if (is_in_use(static_cast<char*>(stackaddr), found->second.bytes)) return kInUse;
  internal::unmap_pages(stackaddr, found->second.bytes);
  segments.erase(found);
  return kDone;
}
