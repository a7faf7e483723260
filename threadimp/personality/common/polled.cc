#include "threadimp/personality/common/polled.h"

#include <sys/eventfd.h>

#include <cerrno>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::personality {

int park_until_polled(int fd, short poll_events, Deadline deadline) {
  const int result = io::park_on_descriptor(fd, poll_events, deadline);
  if (result != io::kAlwaysReady) return result;

  // An eventfd that is always readable stands in for the file, so that the next poll ends the wait.
  static thread_local int stand_in = -1;
  if (stand_in < 0) stand_in = sys::move_above_stdio(eventfd(1, EFD_CLOEXEC));
  return stand_in < 0 ? errno : io::park_on_descriptor(stand_in, POLLIN, deadline);
}

void arm_for_next_arrival(Watch& watch, int fd, short poll_events) {
  // Registering again would report what is there now. Without a deadline this cannot fail.
  const internal::WaitData data = io::descriptor_wait(fd, poll_events);
  watch.arm(&io::own_poller().queue_for(watch.record(), data), State::kDescriptor, kForever, data);
}

void wake_with_timers(ThreadImp* waiter, int result) {
  internal::make_due(waiter, result, internal::scheduler(__func__).due);
  poll_timers();
}

}  // namespace threadimp::personality
