#include "undertaker/reserve.h"

#include <sys/mman.h>

#include <cstdint>

#include "gthread/memory/leaks.h"
#include "undertaker/slab.h"

namespace undertaker {
namespace {

using gthread::internal::Placement;
using gthread::internal::round_up;

// Writable, so that it counts against a data limit and strict overcommit as the areas will.
void* map(size_t bytes, Placement placement) {
  if (placement == Placement::kBelow2GiB) {
    // That knows where a low mapping is least in the heap's way.
    char* start = gthread::internal::map_pages(bytes, placement);
    gthread::tools::leaks::remove_root(start);  // Parts of it may become guards.
    return start;
  }
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

bool Reserve::cover(size_t threads, size_t areas) {
  threads = round_up(threads + 1, kThreadsPerStep);
  if (!resize(round_up(bytes_for(threads, areas), Slab::kSmallBytes))) return false;
  threads_ = threads;
  depleted_ = false;
  return true;
}

void Reserve::shrink_to(size_t threads, size_t areas) {
  if (bytes_ > bytes_for(threads + kThreadsPerStep, areas) * 3 / 2) cover(threads, areas);
}

// A slab at a time, or malloc would get the rest.
bool Reserve::draw() {
  threads_ = 0;
  depleted_ = true;
  return bytes_ > 0 && resize(bytes_ - Slab::kSmallBytes);
}

bool Reserve::resize(size_t bytes) {
  const bool low = placement_ == Placement::kBelow2GiB;
  void* start = start_;
  if (bytes < bytes_) {
    gthread::internal::unmap_pages(start_ + bytes, bytes_ - bytes);
  } else if (bytes > bytes_) {
    // mremap would as soon move or stretch it out of the low addresses.
    const bool stays_low = reinterpret_cast<uintptr_t>(start_) + bytes <= uintptr_t{1} << 31;
    start = bytes_ > 0 && (!low || stays_low)
                ? mremap(start_, bytes_, bytes, low ? 0 : MREMAP_MAYMOVE)
                : MAP_FAILED;
  }
  if (start == MAP_FAILED) {
    start = map(bytes, placement_);
    if (start == nullptr) return false;
    if (bytes_ > 0) gthread::internal::unmap_pages(start_, bytes_);
  }
  start_ = static_cast<char*>(start);
  bytes_ = bytes;
  return true;
}

}  // namespace undertaker
