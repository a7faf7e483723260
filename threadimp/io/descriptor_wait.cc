#include "threadimp/io/descriptor_wait.h"

#include <cerrno>
#include <memory>
#include <new>

#include "threadimp/io/own_poller.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/cleanup.h"

namespace threadimp::io {
namespace {

using sched::Deadline;
using sched::State;

// Returns what Poller::prepare does: 0 if the caller can now wait in the descriptor's queue.
// Not inlined, so that nothing of this is in the frame of a thread that goes on to wait.
[[gnu::noinline]] int prepare_descriptor(int fd, short events, bool drained) {
  internal::Scheduler& scheduler = internal::scheduler("a wait");
  const int saved_errno = errno;
  if (scheduler.current->level != internal::level_of(THREAD_PRIORITY_DEFAULT))
    scheduler.mixed_priorities = true;
  const int answer = own_poller().prepare(fd, events, drained, scheduler.due);
  // That may have failed earlier waiters. Their callbacks could close the descriptor under the
  // caller, so they are left for the next tick.
  if (!scheduler.due.empty()) scheduler.tick_soon(0);
  errno = saved_errno;
  return answer;
}

// One wait for several descriptors: a watch for each, of which the first to fire wakes the thread.
class AnyWait final : public internal::Cleanup {
 public:
  static int run(std::span<const pollfd> requests, Deadline deadline) {
    if (const int error = prepare(sched::self())) return error;
    const std::unique_ptr<AnyWait> wait(new (std::nothrow) AnyWait(requests.size()));
    if (wait == nullptr || wait->branches_ == nullptr) return ENOMEM;
    const pollfd* watched = nullptr;
    for (size_t index = 0; index < requests.size(); ++index) {
      const pollfd& request = requests[index];
      if (request.fd < 0) continue;
      Branch& branch = wait->branches_[index];
      branch.wait = wait.get();
      const int answer = arm_on_descriptor(branch.watch, request.fd, request.events);
      if (answer > 0) return answer;
      if (watched == nullptr) watched = &request;
    }
    wait->attach(sched::self());
    const int result = watched == nullptr
                           ? sched::park(nullptr, State::kTime, deadline)
                           : sched::park(nullptr, State::kDescriptor, deadline,
                                         descriptor_wait(watched->fd, watched->events));
    wait->detach();
    return result;
  }

 private:
  struct Branch {
    sched::Watch watch{fired, this};
    AnyWait* wait = nullptr;
  };

  explicit AnyWait(size_t count) : branches_(new(std::nothrow) Branch[count]) {}

  static void fired(void* context, int result) {
    ThreadImp* thread = static_cast<Branch*>(context)->wait->thread();
    if (sched::is_waiting(thread)) sched::wake(thread, result);
  }

  void clean_up() override { delete this; }

  std::unique_ptr<Branch[]> branches_;
};

}  // namespace

int park_on_descriptor(int fd, short poll_events, Deadline deadline, bool drained) {
  if (const int answer = prepare_descriptor(fd, poll_events, drained)) {
    return answer == kNeverReady ? sched::park(nullptr, State::kTime, deadline) : answer;
  }
  const sched::WaitData data = descriptor_wait(fd, poll_events, drained);
  return sched::park(&own_poller().queue_for(internal::this_scheduler->current, data),
                     State::kDescriptor, deadline, data);
}

int arm_on_descriptor(sched::Watch& watch, int fd, short poll_events, Deadline deadline,
                      bool drained) {
  watch.disarm();
  if (const int answer = prepare_descriptor(fd, poll_events, drained)) {
    return answer == kNeverReady ? watch.arm(nullptr, State::kTime, deadline) : answer;
  }
  const sched::WaitData data = descriptor_wait(fd, poll_events);
  return watch.arm(&own_poller().queue_for(watch.record(), data), State::kDescriptor, deadline,
                   data);
}

int wait_for_any(std::span<pollfd> requests, Deadline deadline) {
  if (sched::is_cancelled(sched::self())) return ECANCELED;
  while (true) {
    const int count = TEMP_FAILURE_RETRY(sys::poll(requests.data(), requests.size(), 0));
    if (count != 0) return count > 0 ? 0 : errno;
    if (sched::has_passed(deadline)) return ETIMEDOUT;
    const int result = AnyWait::run(requests, deadline);
    if (result != 0 && result != ETIMEDOUT) return result;
  }
}

int park_on_any(std::span<const pollfd> requests, Deadline deadline) {
  return AnyWait::run(requests, deadline);
}

void forget_descriptor(int fd) {
  internal::scheduler(__func__);
  sched::WaitQueue waiters;
  own_poller().forget(fd, waiters);
  sched::wake_all(waiters, EBADF);
}

}  // namespace threadimp::io
