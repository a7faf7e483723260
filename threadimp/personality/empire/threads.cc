// Empire's threads: creating, yielding and ending.

#include <lwp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/empire/checks.h"
#include "threadimp/personality/empire/locks.h"
#include "threadimp/personality/empire/proc.h"
#include "threadimp/personality/empire/signals.h"
#include "threadimp/personality/empire/sleeping.h"

namespace threadimp::empire {
// After lwpInitSystem, on its kernel thread, and until a thread has a flag.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool yields_plainly = false;
}  // namespace threadimp::empire

namespace empire = threadimp::empire;
namespace personality = threadimp::personality;
namespace sched = threadimp::sched;
using empire::publication;
using empire::ThreadTable;
using empire::yields_plainly;
using sched::fault;

namespace {

constexpr int kKnownFlags = LWP_STACKCHECK | LWP_PRINT;

void set_flags(lwpProc& proc, int flags) {
  proc.flags = flags & kKnownFlags;
  if (proc.flags == 0) return;
  yields_plainly = false;
  sched::add_switch_hook(empire::check_and_trace);
  empire::trace(proc, "is created");
}

// False if out of memory.
bool set_name(lwpProc& proc, const char* name) {
  try {
    proc.name = name;
  } catch (const std::bad_alloc&) {
    return false;
  }
  // The package's copy serves only its thread listings, and it refuses a very long name.
  if (proc.thread != nullptr) Thread_Set_Name(proc.thread, proc.name.c_str());
  return true;
}

void run_entry(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  lwpProc& proc = *LwpCurrent;
  if ((proc.flags & LWP_STACKCHECK) != 0) return empire::run_between_bands(proc);
  proc.entry(proc.ud);
}

// A yield that finds nobody else to run calls no hook.
[[gnu::noinline]] void yield_with_check() {
  empire::check_stack(empire::caller("lwpYield"));
  sched::yield();
}

}  // namespace

void lwpProc::on_end() {
  if (flags != 0) {
    empire::check_stack(*this);
    empire::trace(*this, "ends");
  }
  if (sleeps) empire::end_sleep(*this);
  if (lock != nullptr) empire::abandon_lock(*this);
}

lwpProc* lwpInitSystem(int prio, void** ctxp, int flags, int sig[]) {
  if (ThreadTable::started()) fault(__func__, "called a second time");
  if (ctxp == nullptr) fault(__func__, "ctxp is null");
  personality::refuse_swapped_local(__func__, "ctxp", ctxp);
  // The hook needs it from the moment that it is added.
  publication.context = ctxp;
  lwpProc* proc =
      ThreadTable::start(std::max(personality::clamp_priority(prio), 1), empire::publish,
                         {.interval = sched::PollPolicy::kNever,
                          .eager_timers = true,
                          .wakes_before = empire::wakes_before});
  if (proc == nullptr || !set_name(*proc, "Main") || !empire::catch_signals(sig)) return nullptr;
  LwpCurrent = proc;
  publication.key = ThreadTable::key();
  yields_plainly = true;
  set_flags(*proc, flags & ~LWP_STACKCHECK);
  return proc;
}

lwpProc* lwpCreate(int prio, void (*entry)(void*), int size, int flags, char* name, int /*argc*/,
                   char** /*argv*/, void* ud) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (entry == nullptr) fault(__func__, "the entry function is null");
  if (name == nullptr) fault(__func__, "the name is null");
  personality::refuse_swapped_local(__func__, "ud", ud);
  lwpProc* proc = table.create(__func__, prio, size, run_entry);
  if (proc == nullptr) return nullptr;
  if (!set_name(*proc, name)) {
    table.destroy(*proc);
    errno = ENOMEM;
    return nullptr;
  }
  proc->entry = entry;
  proc->ud = ud;
  proc->stack_bytes = size;
  set_flags(*proc, flags);
  lwpYield();
  return proc;
}

void lwpExit() {
  ThreadTable::get(__func__);
  Thread_Terminate();
}

void lwpTerminate(lwpProc* proc) {
  lwpWakeup(&empire::named(__func__, proc));
  ThreadTable::get(__func__).destroy(*proc);
}

[[gnu::aligned(64)]] void lwpYield() {
  if (yields_plainly) [[likely]] {
    return personality::yield_and_publish(publication);
  }
  yield_with_check();
}

int lwpSetPriority(int prio) {
  ThreadTable::get(__func__);
  return personality::change_priority(personality::clamp_priority(prio));
}

void* lwpGetUD(lwpProc* proc) {
  return (proc != nullptr ? empire::named(__func__, proc) : empire::caller(__func__)).ud;
}

void lwpSetUD(lwpProc* proc, char* ud) {
  (proc != nullptr ? empire::named(__func__, proc) : empire::caller(__func__)).ud = ud;
}

char* lwpName(lwpProc* proc) { return empire::named(__func__, proc).name.data(); }

void lwpSetName(lwpProc* proc, char* name) {
  lwpProc& target = empire::named(__func__, proc);
  if (name == nullptr) fault(__func__, "the name is null");
  if (!set_name(target, name)) sched::warn(__func__, "out of memory, so the name stays as it was");
}
