#include "threadimp/personality/lwp/domain.h"

#include <atomic>
#include <new>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/startup.h"

APTR ThisLWP = nullptr;

namespace threadimp::lwp {

[[gnu::tls_model("initial-exec")]] constinit thread_local Lwp* switchable = nullptr;

namespace {

using sched::fault;
using sched::State;

constinit std::atomic<Domain*> the_domain = nullptr;
constinit sched::Owner owner;

// An LWP's thread keeps its record under this one's key.
personality::Publication publication;
bool any_ran = false;

Lwp* lwp_of(const ThreadImp* thread) {
  return static_cast<Lwp*>(sched::data_of(thread, publication.key));
}

void on_switch(ThreadImp* next) {
  Lwp* lwp = switchable = lwp_of(next);
  ThisLWP = lwp != nullptr ? lwp->this_lwp : nullptr;
  if (lwp != nullptr) any_ran = true;
}

// It yields all the same, so that timers, descriptors and alerts from outside are noticed.
[[gnu::noinline]] long switch_alone() {
  require_lwp("SwitchLWP");
  sched::yield();
  return 1;
}

}  // namespace

Domain::Domain()
    : notifier_([](void* self) { static_cast<Domain*>(self)->deliver_posted(); }, this) {}

Domain* Domain::try_claim(const char* call) {
  if (!owner.is_claimed() && sched::ensure_initialised() != 0) return nullptr;
  owner.require(call, "the LWPs belong to another kernel thread");
  if (Domain* domain = existing()) return domain;
  Domain* domain = nullptr;
  try {
    domain = new Domain;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  publication = {on_switch, 0, static_cast<void*>(&switchable), &ThisLWP};
  if (sched::create_key(&publication.key, bury) != 0) fault(call, "no per-thread key is left");
  sched::add_switch_hook(on_switch);
  the_domain = domain;
  return domain;
}

Domain& Domain::claim(const char* call) {
  Domain* domain = try_claim(call);
  if (domain == nullptr) fault(call, "there is no memory to start the thread package");
  return *domain;
}

bool Domain::is_callers() { return owner.is_callers(); }

Domain* Domain::existing() { return the_domain; }

bool Domain::admit(Lwp& lwp) {
  lwp.this_lwp = descriptor_of(lwp);
  if (sched::set_data(lwp.thread, publication.key, &lwp) != 0) return false;
  if (switchable != nullptr) {
    sched::move_after(lwp.thread, switchable->thread);
  } else {
    put_at_head(lwp.thread);
  }
  return true;
}

void Domain::bury(void* record) {
  Domain& domain = *existing();
  Lwp& lwp = *static_cast<Lwp*>(record);
  domain.leave_list(lwp.thread);
  domain.table_.release(lwp);
  // Other keys' destructors may yet run in this thread.
  if (switchable == &lwp) ThisLWP = switchable = nullptr;
}

long Domain::run() {
  any_ran = false;
  table_.begin_run();
  Thread_Dispatch();
  while (!table_.try_end_run()) {
    deliver_posted();
    Thread_Dispatch();
  }
  return any_ran ? 1 : 0;
}

void Domain::wait(Lwp& self) {
  if (self.alerted) {
    self.alerted = false;
    return sched::yield();
  }
  leave_list(self.thread);
  self.waiting = true;
  sched::park(nullptr, State::kEvent, sched::kForever, {}, sched::Interruptible::kNo);
  self.alerted = false;
}

void Domain::alert(Lwp& lwp) {
  lwp.alerted = true;
  if (!lwp.waiting) return;
  lwp.waiting = false;
  sched::wake(lwp.thread, 0);
  put_at_head(lwp.thread);
}

bool Domain::alert_from_outside(APTR descriptor) {
  const bool in_this_run = table_.post(descriptor);
  notifier_.notify();
  return in_this_run;
}

void Domain::deliver_posted() {
  while (APTR descriptor = table_.take_posted()) {
    if (Lwp* lwp = table_.find(descriptor)) alert(*lwp);
  }
}

// The head may be in one of the package's own waits, and a notifier may wake the very thread that
// is on its way to wait. The back of the ring serves in both cases.
void Domain::put_at_head(ThreadImp* thread) {
  if (head_ != nullptr && head_->state == State::kReady && thread != sched::self()) {
    sched::move_before(thread, head_);
  }
  head_ = thread;
}

void Domain::leave_list(ThreadImp* thread) {
  if (head_ != thread) return;
  ThreadImp* next = thread->state == State::kReady ? sched::next_ready(thread) : thread;
  head_ = next != thread && lwp_of(next) != nullptr ? next : nullptr;
}

void refuse_big_stack(const char* call) {
  if (owner.is_callers() && ThisLWP != nullptr && switchable == nullptr) {
    fault(call, "called inside CallBigStack, whose function must make no such call");
  }
}

void require_lwp(const char* call) {
  if (switchable != nullptr) return;
  refuse_big_stack(call);
  fault(call, "called outside an LWP");
}

}  // namespace threadimp::lwp

namespace lwp = threadimp::lwp;
namespace personality = threadimp::personality;
namespace sched = threadimp::sched;

long RunLWP() {
  lwp::Domain* domain = lwp::Domain::try_claim(__func__);
  if (domain == nullptr) return 0;  // Then no fork has succeeded either.
  lwp::refuse_big_stack(__func__);
  if (ThisLWP != nullptr) return 0;
  if (sched::self() != sched::master()) {
    lwp::fault(__func__, "called inside a thread; only the master may run LWPs");
  }
  return domain->run();
}

[[gnu::aligned(64)]] long SwitchLWP() {
  const lwp::Lwp* self = lwp::switchable;
  if (self == nullptr || sched::next_ready(self->thread) == self->thread) [[unlikely]] {
    return lwp::switch_alone();
  }
  personality::yield_and_publish(lwp::publication);
  return 0;
}

void WaitLWP() {
  lwp::require_lwp(__func__);
  lwp::Domain::existing()->wait(*lwp::switchable);
}
