#include "threadimp/personality/common/polled.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <cstdint>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::personality {

int park_until_polled(int fd, short poll_events, Deadline deadline) {
  constexpr uint8_t kNotWoken = UINT8_MAX;
  ThreadImp* thread = self();
  thread->result = kNotWoken;
  const int result = park_on_descriptor(fd, poll_events, deadline);
  if (result != 0 || thread->result != kNotWoken) return result;

  // epoll refuses the file, so a descriptor that is always ready too stands in for it.
  static thread_local int stand_in = -1;
  if (stand_in < 0) stand_in = eventfd(1, EFD_CLOEXEC);
  return stand_in < 0 ? errno : park_on_descriptor(stand_in, POLLIN, deadline);
}

void arm_for_next_arrival(Watch& watch, int fd, short poll_events) {
  // Registering again would report what is there now. Without a deadline this cannot fail.
  watch.arm(&internal::scheduler(__func__).poller.waiters_of(fd), State::kDescriptor, kForever,
            internal::Poller::datum_for(fd, poll_events));
}

void wake_with_timers(ThreadImp* waiter, int result) {
  internal::make_due(waiter, result, internal::scheduler(__func__).due);
  poll_timers();
}

}  // namespace threadimp::personality
