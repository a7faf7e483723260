#include "undertaker/undertaker.h"

#include <cerrno>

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
  if (cb->StackSize > 0) blocks_.release(cb->SwapArea, cb->StackSize);
  cb->SwapArea = area;
  cb->StackSize = static_cast<int32>(capacity);
}

}  // namespace undertaker
