#include "undertaker/reserve.h"

#include <sys/mman.h>

#include "gthread/memory/pages.h"

namespace undertaker {

bool Reserve::resize(size_t threads) {
  threads = gthread::internal::round_up(threads + 1, kThreadsPerStep);
  // Writable, so that it counts against a data limit and strict overcommit as the areas will.
  void* start = start_ == nullptr
                    ? mmap(nullptr, bytes_for(threads), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                    : mremap(start_, bytes_for(threads_), bytes_for(threads), MREMAP_MAYMOVE);
  if (start == MAP_FAILED) return false;
  start_ = start;
  threads_ = threads;
  return true;
}

void Reserve::give_up() {
  if (start_ != nullptr) gthread::internal::unmap_pages(start_, bytes_for(threads_));
  start_ = nullptr;
  threads_ = 0;
}

}  // namespace undertaker
