// Rex's threads: creating them, taking turns, sleeping and ending.

#include <lwp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <span>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/common/settings.h"
#include "threadimp/personality/rex/process.h"

pcb* currp = nullptr;

constinit thread_local bool threadimp::rex::may_switch = false;

namespace personality = threadimp::personality;
namespace sched = threadimp::sched;
using sched::fault;
using sched::State;
using threadimp::rex::may_switch;
using threadimp::rex::Process;
using threadimp::rex::require_may_block;
using threadimp::rex::ThreadTable;

namespace {

void publish(ThreadImp* next) { currp = ThreadTable::record_of(next); }

// A record begins with its pcb.
constinit personality::Publication publication{publish, 0, static_cast<void*>(&currp), nullptr};

Process& named_or_caller(const char* call, pcb* handle) {
  ThreadTable& table = ThreadTable::get(call);
  if (handle == nullptr) currp = handle = &table.caller(call);
  return *static_cast<Process*>(handle);
}

void run_entry(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  currp->sbtm = static_cast<Process*>(currp)->thread->cb.StackOrigin - currp->size;
  reinterpret_cast<void (*)(int, char**, void*)>(currp->entry)(currp->argc, currp->argv,
                                                               currp->envp);
}

bool is_in_reschedp(const Process& process) { return process.thread->state == State::kSuspend; }

// The running thread cannot stand in the ready queue a second time, so this stands there for it.
void give_up_place(intptr_t argument, intptr_t /*p2*/, intptr_t /*p3*/) {
  const Process& process = ThreadTable::background_begins(argument);
  if (!is_in_reschedp(process)) return;
  sched::wake(process.thread, 0);
  sched::move_to_front(process.thread);
}

void destroy_ready_threads(ThreadTable& table) {
  for (auto next = table.living().begin(); next != table.living().end();) {
    Process& process = *next++;
    const bool is_ready = process.thread->state == State::kReady || process.background != nullptr;
    if (is_ready && &process != currp && !process.runs_handlers()) table.destroy(process);
  }
}

}  // namespace

pcb* initlp(int pri) {
  if (ThreadTable::started()) require_may_block(__func__);
  const int interval = personality::wanted_poll_interval(__func__, "GTHREAD_REX_LCOUNT");
  pri = personality::clamp_priority(pri);
  Process* process = ThreadTable::start(pri, publish, {.interval = interval});
  if (process == nullptr) return nullptr;
  process->pri = pri;
  process->envp = nullptr;
  currp = process;
  publication.key = ThreadTable::key();
  may_switch = true;
  destroy_ready_threads(ThreadTable::get(__func__));
  threadimp::rex::disarm_sigio();
  return process;
}

pcb* creatp(int pri, lwp_function_ entry, int size, int argc, char** argv, void* envp) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (entry == nullptr) fault(__func__, "the entry function is null");
  personality::refuse_swapped_local(__func__, "argv", argv);
  personality::refuse_swapped_local(__func__, "envp", envp);
  Process* process = table.create(__func__, pri, size, run_entry);
  if (process == nullptr) return nullptr;
  const std::span stack = personality::stack_of(process->thread, size);
  process->sbtm = stack.data();
  process->size = static_cast<int>(stack.size());
  process->entry = entry;
  process->argc = argc;
  process->argv = argv;
  process->envp = envp;
  yieldp();
  return process;
}

[[gnu::aligned(64)]] void yieldp() {
  if (may_switch) [[likely]] {
    return personality::yield_and_publish(publication);
  }
  // A handler outranks every thread, so there is nobody for it to yield to.
  ThreadTable::get(__func__);
}

void reschedp() {
  require_may_block(__func__);
  if (currp != nullptr && static_cast<Process*>(currp)->stays_ready) [[unlikely]] {
    static_cast<Process*>(currp)->stays_ready = false;
    return yieldp();
  }
  Thread_Suspend();
}

void readyp(pcb* p) {
  Process& process = named_or_caller(__func__, p);
  if (process.thread == nullptr || process.background != nullptr) return;
  if (process.thread != sched::self()) {
    if (is_in_reschedp(process)) Thread_Ready(process.thread);
  } else if (may_switch) {
    process.stays_ready = !ThreadTable::start_background_for(process, give_up_place);
  }
}

int prisetp(int pri) {
  Process& process = named_or_caller(__func__, nullptr);
  if (!may_switch) return process.pri;
  process.pri = personality::clamp_priority(pri);
  return personality::change_priority(process.pri);
}

void suicidep() {
  require_may_block(__func__);
  Thread_Terminate();
}

void destroyp(pcb* p) {
  ThreadTable& table = ThreadTable::get(__func__);
  if (p == nullptr) fault(__func__, "the thread is null");
  Process& process = *static_cast<Process*>(p);
  if (process.runs_handlers()) {
    fault(__func__, "the thread is the one that runs I/O handlers");
  }
  process.dead = 1;
  table.destroy(process);
}

void* getenvp(pcb* p) { return named_or_caller(__func__, p).envp; }

void setenvp(pcb* p, void* envp) { named_or_caller(__func__, p).envp = envp; }

int btmcurrp() {
  return static_cast<int>(reinterpret_cast<intptr_t>(named_or_caller(__func__, nullptr).sbtm));
}

int sizecurrp() { return named_or_caller(__func__, nullptr).size; }

void delayp(long usec) {
  ThreadTable::get(__func__);
  if (usec < 0) fault(__func__, "the delay is negative (%ld)", usec);
  if (usec == 0) return yieldp();
  require_may_block(__func__);
  const sched::Deadline deadline = std::min(sched::deadline_after(usec), sched::kForever - 1);
  // With no memory for a timer it takes turns until the time has come.
  while (sched::park(nullptr, State::kTime, deadline, {}, sched::Interruptible::kNo) == ENOMEM &&
         sched::now() < deadline) {
    sched::poll();
    sched::yield();
  }
}
