#include "porting/guardian/messaging/process.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "porting/guardian/messaging/link.h"

namespace guardian {

namespace {

std::atomic<bool> has_owner = false;
thread_local bool is_owner = false;

Process& the_process();

// Only what cannot wait for the child's first call, which may never come.
void after_fork_in_child() {
  the_process().events.disown(is_owner && threadimp::sched::is_initialised());
  Link::close_all_sockets();
  the_process().own_name.disinherit();
  the_process().held_openers.clear();
  has_owner = is_owner;
}

void at_exit() {
  if (is_owner) the_process().linger();
}

// Never destroyed: a static destructor may still make calls.
Process& the_process() {
  static Process* const process = [] {
    pthread_atfork(nullptr, nullptr, after_fork_in_child);
    std::atexit(at_exit);
    auto* made = new Process;
    if (const Birth* birth = own_birth()) made->own_name.adopt(*birth);
    return made;
  }();
  return *process;
}

// A process has its name from the start, so that an opener waits for it to open $RECEIVE. If the
// name is refused, that open tries again and reports why.
[[gnu::constructor]] void claim_name_at_start() { the_process().own_name.claim(); }

// A child starts with no files, timers or name.
void forget_parent(Process& process) {
  if (process.transactions.manager != nullptr) process.transactions.manager->forget_parent();
  process.files.close_all();
  process.timers.cancel_all();
  process.notices.clear();
  process.events.start_anew();
}

}  // namespace

void Process::linger() {
  if (events.inherited()) return;
  constexpr Time kSecond = 1'000'000'000;
  guarded(false, [] { return Link::flush_all(arrival_time() + kSecond), true; });
}

bool Process::may_wait_alone() const {
  return !events.parks_threads() && !Link::any_backlog() && !files.any_outstanding(true) &&
         !files.find(0);
}

Process* own_process() {
  if (!is_owner) return nullptr;
  Process& process = the_process();
  if (process.events.inherited()) [[unlikely]] {
    forget_parent(process);
  }
  process.events.mark_stale();
  return &process;
}

void leave() { has_owner = is_owner = false; }

const OwnName& own_name() { return the_process().own_name; }

Process& enter(const char* call) {
  if (!is_owner) [[unlikely]] {
    if (has_owner.exchange(true)) {
      threadimp::sched::fault(call, "another kernel thread makes this process's Guardian calls");
    }
    is_owner = true;
  }
  return *own_process();
}

}  // namespace guardian
