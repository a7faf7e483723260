#include "undertaker/undertaker.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

namespace undertaker {

void Undertaker::fit_swap_area(GThread_CB cb) {
  const size_t capacity = BlockPool::capacity_for(cb->StackUsed);
  // This runs inside a switch, when errno is already the next thread's.
  const int saved_errno = errno;
  char* area = blocks_.allocate(capacity);
  if (area == nullptr && cb->StackUsed > cb->StackSize) {
    reserve_.give_up();
    area = blocks_.allocate(capacity);
    if (area == nullptr) {
      gthread::internal::fault("swapping a thread out",
                               "out of memory: its swap area cannot grow from %d to %d bytes",
                               cb->StackSize, cb->StackUsed);
    }
  }
  errno = saved_errno;
  if (area == nullptr) return;  // Too large an area will still do.
  if (gthread::tools::is_watching()) std::memset(cb->SwapArea, 0, cb->StackSize);
  if (cb->StackSize > 0) blocks_.release(cb->SwapArea, cb->StackSize);
  gthread::unchecked::set_allocation(cb, area, static_cast<int32>(capacity));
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
