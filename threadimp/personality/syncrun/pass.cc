// Calls the threads: one pass of runall_syncrun, or the last calls of abortall_syncrun.

#include <cerrno>
#include <new>
#include <optional>
#include <utility>

#include "threadimp/personality/syncrun/instance.h"
#include "threadimp/personality/syncrun/waiting.h"

namespace syncrun {
namespace {

// Empty while the thread lives.
using ExitCode = std::optional<int>;

Waiter* parent_of(const syncthread_t& /*thread*/) { return nullptr; }
Waiter* parent_of(const AwaitedThread& entry) { return entry.parent; }
syncthread_t& thread_of(syncthread_t& thread) { return thread; }
syncthread_t& thread_of(AwaitedThread& entry) { return entry.thread; }

// An exception would leave the queues half swept, so it ends the program.
int call(syncrun_t& srun, syncthread_t& thread, syncthread_signal_e signal) noexcept {
  srun.running = {nullptr, &thread, syncrun_state_CONTINUE};
  if (thread.mainfct) [[likely]]
    return thread.mainfct(&thread, signal);
  // It called free_syncthread on itself and did not exit, which is a protocol error.
  srun.running.state = syncrun_state_ABORT;
  return 0;
}

void call_abort(syncrun_t& srun, syncthread_t& thread) {
  call(srun, thread, syncthread_signal_ABORT);
  withdraw_wait(srun);
}

bool enter_run_queue(syncrun_t& srun, const syncthread_t& thread, Waiter* parent) {
  if (parent) {
    void* entry = packed_queue(srun, kRun2).append(sizeof(AwaitedThread));
    return entry && new (entry) AwaitedThread{thread, parent};
  }
  void* entry = packed_queue(srun, kRun).append(sizeof(syncthread_t));
  return entry && new (entry) syncthread_t(thread);
}

// After a call that returned `result`: copies the thread to the queue that its state asks for, or
// ends it. The caller removes it from where it was.
ExitCode settle(syncrun_t& srun, syncthread_t& thread, Waiter* parent, int result) {
  const uint8_t state = srun.running.state;
  if (state == syncrun_state_EXIT) return result;
  if (state == syncrun_state_CONTINUE && enter_run_queue(srun, thread, parent)) return {};
  if (state == syncrun_state_WAIT && commit_wait(srun, thread, parent)) return {};
  withdraw_wait(srun);
  call_abort(srun, thread);
  return syncrun_returncode_ABORT;
}

// Wakes `waiter`, if any, and then each ancestor for as long as they end.
void wake(syncrun_t& srun, Waiter* waiter, ExitCode code) {
  while (waiter && code) {
    Waiter* parent = Waiter::of(waiter->exit.waiting);
    srun.wakeup = {waiter->wait.continuelabel, *code};
    const int result = call(srun, waiter->wait.thread, syncthread_signal_WAKEUP);
    if (srun.running.state == syncrun_state_WAIT && renew_wait(srun, waiter)) return;
    code = settle(srun, waiter->wait.thread, parent, result);
    retire_thread(srun, waiter);
    waiter = parent;
  }
}

// Out of line, so that the loop over threads that only yield stays short.
[[gnu::noinline]] void leave_run_queue(syncrun_t& srun, QueueId id, syncthread_t& thread,
                                       Waiter* parent, int result) {
  const ExitCode code = settle(srun, thread, parent, result);
  packed_queue(srun, id).discount();
  wake(srun, parent, code);
}

// The length is taken first: a parent that wakes and yields has had its turn in this pass.
template <typename Entry>
void run_queue(syncrun_t& srun, QueueId id) {
  packed_queue(srun, id).sweep<Entry>(srun.queues[id].nrelements, [&srun, id](Entry& entry) {
    const int result = call(srun, thread_of(entry), syncthread_signal_NULL);
    if (srun.running.state == syncrun_state_CONTINUE) [[likely]]
      return true;
    leave_run_queue(srun, id, thread_of(entry), parent_of(entry), result);
    return false;
  });
}

// From now on the child points at its parent, and the parent at nothing that could move.
Waiter* adopt_parent(syncrun_t& srun, StartedThread& child) {
  syncwait_t* wait = std::exchange(child.exit.waiting, nullptr);
  if (!wait) return nullptr;
  wait->event = nullptr;
  Waiter* parent = Waiter::of(wait);
  return &WaiterPool::owner_of(parent) == &srun ? parent : nullptr;
}

void run_started(syncrun_t& srun) {
  PackedQueue queue = packed_queue(srun, kInit);
  queue.drain([&](std::byte* entry) {
    auto& started = *reinterpret_cast<StartedThread*>(entry);
    Waiter* parent = adopt_parent(srun, started);
    const int result = call(srun, started.thread, syncthread_signal_INIT);
    const ExitCode code = settle(srun, started.thread, parent, result);
    queue.discount();
    wake(srun, parent, code);
    return started.size;
  });
}

void run_signalled(syncrun_t& srun) {
  Waiter* by_list = take_list_wakeups(srun);
  Waiter* by_event = take_event_wakeups(srun);
  while (by_list) {
    Waiter* entry = std::exchange(by_list, by_list->next);
    const bool is_thread = entry->is_thread;
    retire_entry(srun, entry);
    if (is_thread) wake(srun, entry, 0);
  }
  while (by_event) {
    Waiter* waiter = std::exchange(by_event, by_event->next);
    wake(srun, waiter, waiter->retcode);
  }
}

void drop_wakeups(syncrun_t& srun) {
  take_event_wakeups(srun);
  for (Waiter* entry = take_list_wakeups(srun); entry;) {
    retire_entry(srun, std::exchange(entry, entry->next));
  }
}

template <typename Entry>
void abort_run_queue(syncrun_t& srun, QueueId id) {
  PackedQueue queue = packed_queue(srun, id);
  queue.drain([&](std::byte* entry) {
    call_abort(srun, thread_of(*reinterpret_cast<Entry*>(entry)));
    queue.discount();
    return sizeof(Entry);
  });
}

// An ABORT call may change the pool, so the threads are first chained through their unused labels.
void abort_waiters(syncrun_t& srun, bool awaited) {
  void* first = nullptr;
  void** link = &first;
  storage_of(srun)->waiters.for_each_thread([&](Waiter& waiter) {
    if ((waiter.exit.waiting != nullptr) != awaited) return;
    *link = &waiter;
    link = &waiter.wait.continuelabel;
  });
  *link = nullptr;
  while (auto* waiter = static_cast<Waiter*>(first)) {
    first = waiter->wait.continuelabel;
    call_abort(srun, waiter->wait.thread);
    retire_thread(srun, waiter);
  }
}

void run_all(syncrun_t& srun) {
  run_queue<syncthread_t>(srun, kRun);
  run_queue<AwaitedThread>(srun, kRun2);
  run_started(srun);
  run_signalled(srun);
}

void abort_all(syncrun_t& srun) {
  detach_waiters(srun);
  drop_wakeups(srun);
  abort_run_queue<syncthread_t>(srun, kRun);
  abort_run_queue<AwaitedThread>(srun, kRun2);
  abort_waiters(srun, /*awaited=*/false);
  abort_waiters(srun, /*awaited=*/true);
  drop_wakeups(srun);  // Those of the ABORT calls.
}

int call_threads(syncrun_t& srun, void (&calls)(syncrun_t&)) {
  if (srun.running.thread) return EINPROGRESS;
  srun.waitinfo = {};
  if (Storage* storage = storage_of(srun)) {
    storage->runner = package_thread();
    calls(srun);
  }
  srun.wakeup = {};
  srun.running = {};
  release_storage_if_empty(srun);
  return 0;
}

}  // namespace
}  // namespace syncrun

int runall_syncrun(syncrun_t* srun) { return syncrun::call_threads(*srun, syncrun::run_all); }

int abortall_syncrun(syncrun_t* srun) { return syncrun::call_threads(*srun, syncrun::abort_all); }
