#include <syncrun_bridge.h>

#include <cerrno>
#include <list>
#include <new>
#include <utility>

#include "threadimp/io/descriptor_wait.h"
#include "threadimp/personality/syncrun/instance.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/startup.h"

namespace syncrun {
namespace {

namespace package = threadimp::sched;

bool has_work(const syncrun_t& srun) {
  return leninitqueue_syncrun(&srun) > 0 || lenrunqueue_syncrun(&srun) > 0 ||
         len_syncqueue(&srun.queues[kWakeup]) > 0 || !isempty_syncwlist(&srun.wakeup_list);
}

// Ties an instance to the package. It deletes itself once it has neither a server nor a wait.
class Bridge final : public Host {
 public:
  // The instance's bridge, which may be new; or null, and the cause in `error`.
  static Bridge* of(syncrun_t& srun, int& error) {
    if (Host* host = host_of(srun)) return static_cast<Bridge*>(host);
    // Timers and descriptors reach the instance while other threads have the stack.
    error = package::in_swapped_frames(&srun) ? EFAULT : package::ensure_initialised();
    if (error != 0) return nullptr;
    auto* bridge = new (std::nothrow) Bridge(srun);
    if (!bridge) error = ENOMEM;
    return bridge;
  }

  // The same, reserved for one server, who must call release.
  static Bridge* claim(syncrun_t& srun, int& error) {
    error = EINPROGRESS;
    Bridge* bridge = srun.running.thread ? nullptr : of(srun, error);
    if (!bridge || std::exchange(bridge->claimed_, true)) return nullptr;
    return bridge;
  }

  void release() {
    claimed_ = false;
    server_ = nullptr;
    delete_if_unused();
  }

  int serve() {
    server_ = package::self();
    while (srun_) {
      if (package::is_cancelled(server_)) return ECANCELED;
      if (const int error = runall_syncrun(srun_)) return error;
      if (has_work(*srun_)) {
        package::yield();
      } else if (lenwaitqueue_syncrun(srun_) == 0) {
        break;
      } else if (const int error = package::park(&idle_server_, package::State::kEvent);
                 error != 0 && error != EINTR) {
        return error;
      }
    }
    return 0;
  }

  void abort_threads() {
    if (srun_) abortall_syncrun(srun_);
  }

  // Makes the running thread wait for the watch that `arm` arms. Returns 0, or what `arm` does.
  template <typename Arm>
  int begin_wait(void* continuelabel, int timeout_result, Arm arm) {
    int error = ENOMEM;
    if (Wait* wait = add_wait(timeout_result)) {
      error = arm(wait->watch);
      if (error == 0) {
        setstatewait_syncrun(srun_, &wait->event, continuelabel);
        return 0;
      }
      waits_.pop_back();
    }
    delete_if_unused();
    return error;
  }

  [[nodiscard]] bool can_reach(const void* address) const override {
    return !claimed_ || !package::in_swapped_frames(address) || package::self() == server_;
  }

  void work_arrived() override {
    if (!idle_server_.empty()) package::wake(idle_server_.head, 0);
  }

  void wait_withdrawn(const syncevent_t* event) override {
    if (!waits_.empty() && &waits_.back().event == event) waits_.pop_back();
    delete_if_unused();
  }

  void threads_removed() override {
    waits_.clear();
    work_arrived();
    delete_if_unused();
  }

  void instance_freed() override { std::exchange(srun_, nullptr)->internal.host = nullptr; }

 private:
  // A stackless thread waits for the event, which the watch signals.
  struct Wait {
    Wait(Bridge& owner, int result) : bridge(owner), timeout_result(result) {}

    package::Watch watch{end_wait, this};
    syncevent_t event = syncevent_FREE;
    Bridge& bridge;
    std::list<Wait>::iterator place;
    int timeout_result;
  };

  explicit Bridge(syncrun_t& srun) : srun_(&srun) { srun.internal.host = static_cast<Host*>(this); }

  Wait* add_wait(int timeout_result) {
    try {
      const auto place = waits_.emplace(waits_.end(), *this, timeout_result);
      place->place = place;
      return &*place;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  static void end_wait(void* context, int result) {
    auto& wait = *static_cast<Wait*>(context);
    Bridge& bridge = wait.bridge;
    Waiter::of(wait.event.waiting)->retcode = result == ETIMEDOUT ? wait.timeout_result : result;
    signalevent_syncrun(bridge.srun_, &wait.event);
    bridge.waits_.erase(wait.place);
    bridge.delete_if_unused();
  }

  void delete_if_unused() {
    if (claimed_ || !waits_.empty()) return;
    if (srun_) srun_->internal.host = nullptr;
    delete this;
  }

  syncrun_t* srun_;  // Null once it has been freed.
  std::list<Wait> waits_;
  package::WaitQueue idle_server_;
  ThreadImp* server_ = nullptr;
  bool claimed_ = false;
};

// Returns whether the thread must return from its function; if not, retcode has the result.
template <typename Arm>
bool wait_for(syncrun_t& srun, void* continuelabel, int timeout_result, Arm arm) {
  if (!srun.running.thread)
    package::fault("a SyncRun wait", "no thread of the instance is running");
  if (srun.running.state != syncrun_state_CONTINUE) {
    setstateabort_syncrun(&srun);
    return true;
  }
  int error = 0;
  if (Bridge* bridge = Bridge::of(srun, error)) {
    error = bridge->begin_wait(continuelabel, timeout_result, arm);
    if (error == 0) return true;
  }
  srun.wakeup.retcode = error == threadimp::io::kAlwaysReady ? 0 : error;
  return false;
}

void serve_as_thread(intptr_t claimed_bridge, intptr_t /*p2*/, intptr_t /*p3*/) {
  auto* bridge = reinterpret_cast<Bridge*>(claimed_bridge);
  if (bridge->serve() == ECANCELED) bridge->abort_threads();
  bridge->release();
}

}  // namespace
}  // namespace syncrun

using syncrun::Bridge;
using threadimp::sched::deadline_after;
using threadimp::sched::State;
using threadimp::sched::Watch;

int serve_syncrun(syncrun_t* srun) {
  int error = 0;
  if (Bridge* bridge = Bridge::claim(*srun, error)) {
    error = bridge->serve();
    bridge->release();
  }
  return error;
}

ThreadImp* spawn_syncrun(syncrun_t* srun, const Thread_Options* options) {
  int error = 0;
  if (Bridge* bridge = Bridge::claim(*srun, error)) {
    const auto argument = reinterpret_cast<intptr_t>(bridge);
    if (auto* thread = Thread_Create_With(options, syncrun::serve_as_thread, argument, 0, 0)) {
      return thread;
    }
    error = errno;
    bridge->release();
  }
  errno = error;
  return nullptr;
}

bool syncrun_internal_sleep(syncrun_t* srun, int64_t duration, void* continuelabel) {
  return syncrun::wait_for(*srun, continuelabel, 0, [duration](Watch& watch) {
    return duration < 0 ? EINVAL : watch.arm(nullptr, State::kTime, deadline_after(duration));
  });
}

bool syncrun_internal_wait_fd(syncrun_t* srun, int fd, short poll_events, int64_t timeout,
                              void* continuelabel) {
  return syncrun::wait_for(*srun, continuelabel, ETIMEDOUT, [=](Watch& watch) {
    return threadimp::io::arm_on_descriptor(watch, fd, poll_events, deadline_after(timeout));
  });
}
