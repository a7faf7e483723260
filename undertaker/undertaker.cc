#include "undertaker/undertaker.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace undertaker {
namespace {

// malloc keeps the small blocks that threads have freed: C++ tasks, sockets, the state of waits.
void trim_heap() {
  malloc_trim(0);
  // That leaves the end of any kernel thread's heap but the first, which only a large free trims.
  void* volatile large = std::malloc(64 << 10);
  std::free(large);
}

}  // namespace

bool Undertaker::grow_swap_area(GThread_CB cb, size_t capacity, auto draw) {
  char* area = nullptr;
  while (!with_spare_memory([&] { return (area = blocks_.allocate(capacity)) != nullptr; })) {
    if (!draw()) return false;
  }
  replace_swap_area(cb, area, capacity);
  return true;
}

void Undertaker::fit_swap_area(GThread_CB cb) {
  const size_t capacity = BlockPool::capacity_for(cb->StackUsed);
  // This runs inside a switch, when errno is already the next thread's.
  const int saved_errno = errno;
  if (char* area = blocks_.allocate(capacity)) [[likely]] {
    replace_swap_area(cb, area, capacity);
  } else if (cb->StackUsed > cb->StackSize &&  // Too large an area will still do.
             !grow_swap_area(cb, capacity, [this] { return reserve_.draw(); })) {
    gthread::internal::fault("swapping a thread out",
                             "out of memory: its swap area cannot grow from %d to %d bytes",
                             cb->StackSize, cb->StackUsed);
  }
  errno = saved_errno;
}

bool Undertaker::prepare_swap_area(GThread_CB cb, size_t frame_bytes, size_t swapped) {
  if (frame_bytes <= static_cast<size_t>(cb->StackSize)) return true;
  const bool shallow = frame_bytes <= Reserve::kShallowBytes;
  // For the package's frames from here to the switch, where they are not tail calls.
  const size_t margin = shallow ? 256 : 768;
  const int saved_errno = errno;
  const bool done = grow_swap_area(cb, BlockPool::capacity_for(frame_bytes + margin), [&] {
    return shallow ? reserve_.draw() : reserve_.draw_for_deep_wait(swapped, areas_among(swapped));
  });
  errno = saved_errno;
  return done;
}

[[gnu::always_inline]] inline void Undertaker::replace_swap_area(GThread_CB cb, char* area,
                                                                 size_t capacity) {
  if (cb->StackSize == 0) {
    ++areas_;
  } else {
    if (gthread::tools::is_watching()) std::memset(cb->SwapArea, 0, cb->StackSize);
    blocks_.release(cb->SwapArea, cb->StackSize);
  }
  gthread::unchecked::set_allocation(cb, area, static_cast<int32>(capacity));
}

void Undertaker::trim_after_burst(GThread_CB main, size_t living, size_t swapped) {
  if (blocks_.is_fragmented()) blocks_.compact([&] { move_swap_areas(main); });
  reserve_.shrink_to(swapped, areas_among(swapped));
  // That walks the whole heap, so it waits until many threads have ended, and at least half.
  if (most_threads_ >= living + std::max(living, kManyThreads)) {
    most_threads_ = 0;
    trim_heap();
  }
}

void Undertaker::move_swap_areas(GThread_CB main) {
  for (GThread_CB cb = main->ThreadNext; cb != main; cb = cb->ThreadNext) {
    if (!GTHREAD_SWAPAREA_VALID(cb) || cb->StackSize == 0) continue;
    const auto capacity = static_cast<size_t>(cb->StackSize);
    if (char* area = blocks_.denser_place_for(cb->SwapArea, capacity)) {
      std::memcpy(area, cb->SwapArea, capacity);
      replace_swap_area(cb, area, capacity);
    }
  }
}

void Undertaker::wipe_dead() {
  for (GThread_CB cb = dead_; cb != nullptr; cb = cb->LinkNext) {
    if (!gthread::internal::is_valid(cb)) return;  // The burial will say so.
    gthread::tools::forget(cb);
    gthread::arch::context_of(cb) = {};
    if (GTHREAD_STATIC(cb)) {
      madvise(gthread::internal::static_base(cb), cb->StackSize, MADV_DONTNEED);
    } else {
      std::memset(cb->SwapArea, 0, cb->StackSize);
    }
  }
}

}  // namespace undertaker
