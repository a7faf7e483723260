#include "threadimp/personality/syncrun/waiting.h"

#include <cerrno>
#include <cstddef>
#include <utility>

namespace syncrun {
namespace {

// A list with entries has the first in `next` and the last in `prev`.
Waiter* first_of(const syncwlist_t& list) { return static_cast<Waiter*>(list.next); }
Waiter* last_of(const syncwlist_t& list) { return static_cast<Waiter*>(list.prev); }

void append(syncwlist_t& list, Waiter* first, Waiter* last, size_t count) {
  if (list.nrnodes == 0) {
    list.next = first;
  } else {
    last_of(list)->next = first;
  }
  last->next = nullptr;
  list.prev = last;
  list.nrnodes += count;
}

Waiter* find_waiter(const syncrun_t& srun, const void* address) {
  Storage* storage = storage_of(srun);
  return storage ? storage->waiters.find(address) : nullptr;
}

// For a list with entries. The second test catches most lists that were copied or left dangling.
bool owns_entries(const syncrun_t& srun, const syncwlist_t& list) {
  const Waiter* first = find_waiter(srun, list.next);
  return first && first->is_entry && (first->next != nullptr) == (list.nrnodes > 1);
}

// Between setstatewaitlist_syncrun and the thread's return, its entry is in the list already and
// waitinfo.event points into it. The entry's label meanwhile holds the entry before it.
Waiter* pending_entry(const syncrun_t& srun) {
  auto* exit = reinterpret_cast<std::byte*>(srun.waitinfo.event);
  return reinterpret_cast<Waiter*>(exit - offsetof(Waiter, exit));
}

// Keeps waitinfo.wlist true when the entries of `from` have all gone to `to`.
void follow_pending_entry(syncrun_t& srun, const syncwlist_t* from, syncwlist_t* to) {
  if (srun.waitinfo.wlist == from) srun.waitinfo.wlist = to;
}

void withdraw_entry(syncrun_t& srun) {
  syncwlist_t& list = *srun.waitinfo.wlist;
  Waiter* entry = pending_entry(srun);
  // Once signalled it is no longer the client's concern, and the next pass drops it.
  if (&list == &srun.wakeup_list) return;
  if (--list.nrnodes == 0) {
    init_syncwlist(&list);
  } else {
    list.prev = entry->wait.continuelabel;
    last_of(list)->next = nullptr;
  }
  retire_entry(srun, entry);
}

bool may_leave_continue(syncrun_t& srun) { return srun.running.state == syncrun_state_CONTINUE; }

Waiter* enlist(syncrun_t& srun, syncwlist_t& list) {
  if (list.nrnodes > 0 && !owns_entries(srun, list)) return nullptr;
  Storage* storage = ensure_storage(srun);
  Waiter* entry = storage ? storage->waiters.take() : nullptr;
  if (!entry) return nullptr;
  entry->is_entry = true;
  entry->wait.continuelabel = list.prev;
  append(list, entry, entry, 1);
  ++srun.queues[kWlist].nrelements;
  return entry;
}

int signal_list(syncrun_t& srun, syncwlist_t* list, bool all) {
  if (!list) return EINVAL;
  if (list->nrnodes == 0 || list == &srun.wakeup_list) return 0;
  if (!owns_entries(srun, *list)) return EINVAL;
  Waiter* first = first_of(*list);
  if (all || list->nrnodes == 1) {
    append(srun.wakeup_list, first, last_of(*list), list->nrnodes);
    init_syncwlist(list);
    follow_pending_entry(srun, list, &srun.wakeup_list);
  } else {
    list->next = first->next;
    --list->nrnodes;
    append(srun.wakeup_list, first, first, 1);
  }
  announce_work(srun);
  return 0;
}

QueueId wait_queue_of(const Waiter& waiter) { return waiter.exit.waiting ? kWait2 : kWait; }

// A thread of a nested instance may have taken the event since setstatewait_syncrun checked it.
bool awaits_free_event(const syncrun_t& srun) {
  return !srun.waitinfo.wlist && srun.waitinfo.event && !srun.waitinfo.event->waiting;
}

void take_waitinfo(syncrun_t& srun, Waiter& waiter) {
  if (!srun.waitinfo.wlist) {
    waiter.wait.event = srun.waitinfo.event;
    waiter.wait.event->waiting = &waiter.wait;
  }
  waiter.wait.continuelabel = srun.waitinfo.continuelabel;
  waiter.retcode = 0;
  srun.waitinfo = {};
}

}  // namespace

bool commit_wait(syncrun_t& srun, const syncthread_t& thread, Waiter* parent) {
  Waiter* waiter = nullptr;
  if (srun.waitinfo.wlist) waiter = pending_entry(srun);
  if (awaits_free_event(srun)) waiter = storage_of(srun)->waiters.take();
  if (!waiter) return false;
  waiter->wait.thread = thread;
  waiter->exit.waiting = parent ? &parent->wait : nullptr;
  waiter->is_thread = true;
  ++srun.queues[wait_queue_of(*waiter)].nrelements;
  take_waitinfo(srun, *waiter);
  return true;
}

bool renew_wait(syncrun_t& srun, Waiter* waiter) {
  if (!awaits_free_event(srun)) return false;
  take_waitinfo(srun, *waiter);
  return true;
}

void withdraw_wait(syncrun_t& srun) {
  if (srun.waitinfo.wlist) {
    withdraw_entry(srun);
  } else if (Host* host = host_of(srun); host && srun.waitinfo.event) {
    host->wait_withdrawn(srun.waitinfo.event);
  }
  srun.waitinfo = {};
}

void retire_thread(syncrun_t& srun, Waiter* waiter) {
  --srun.queues[wait_queue_of(*waiter)].nrelements;
  waiter->is_thread = false;
  storage_of(srun)->waiters.release_if_unused(waiter);
}

void retire_entry(syncrun_t& srun, Waiter* waiter) {
  --srun.queues[kWlist].nrelements;
  waiter->is_entry = false;
  storage_of(srun)->waiters.release_if_unused(waiter);
}

Waiter* take_list_wakeups(syncrun_t& srun) {
  if (srun.wakeup_list.nrnodes == 0) return nullptr;
  Waiter* first = first_of(srun.wakeup_list);
  init_syncwlist(&srun.wakeup_list);
  return first;
}

// The queue has a single pointer, so it is a ring known by its last member.
Waiter* take_event_wakeups(syncrun_t& srun) {
  auto* last = static_cast<Waiter*>(std::exchange(srun.queues[kWakeup], {}).last);
  return last ? std::exchange(last->next, nullptr) : nullptr;
}

void detach_waiters(syncrun_t& srun) {
  if (Storage* storage = storage_of(srun)) {
    storage->waiters.for_each_thread([](Waiter& waiter) {
      syncevent_t* event = std::exchange(waiter.wait.event, nullptr);
      if (event && event->waiting == &waiter.wait) event->waiting = nullptr;
    });
  }
  if (Host* host = host_of(srun)) host->threads_removed();
}

}  // namespace syncrun

using syncrun::Waiter;

void setstateabort_syncrun(syncrun_t* srun) { srun->running.state = syncrun_state_ABORT; }

void setstateexit_syncrun(syncrun_t* srun) {
  srun->running.state =
      syncrun::may_leave_continue(*srun) ? syncrun_state_EXIT : syncrun_state_ABORT;
}

void setstatewait_syncrun(syncrun_t* srun, syncevent_t* event, void* continuelabel) {
  if (!syncrun::may_leave_continue(*srun) || !event || event->waiting) {
    setstateabort_syncrun(srun);
    return;
  }
  srun->running.state = syncrun_state_WAIT;
  srun->waitinfo = {nullptr, event, continuelabel};
}

void setstatewaitlist_syncrun(syncrun_t* srun, syncwlist_t* wlist, void* continuelabel) {
  const bool allowed = syncrun::may_leave_continue(*srun) && wlist;
  Waiter* entry = allowed ? syncrun::enlist(*srun, *wlist) : nullptr;
  if (!entry) {
    setstateabort_syncrun(srun);
    return;
  }
  srun->running.state = syncrun_state_WAIT;
  srun->waitinfo = {wlist, &entry->exit, continuelabel};
}

int signalevent_syncrun(syncrun_t* srun, syncevent_t* syncevent) {
  if (!syncevent) return EINVAL;
  if (!syncevent->waiting) return 0;
  Waiter* waiter = syncrun::find_waiter(*srun, syncevent->waiting);
  if (!waiter || waiter->wait.event != syncevent) return EINVAL;
  waiter->wait.event = nullptr;
  syncevent->waiting = nullptr;

  syncqueue_t& queue = srun->queues[syncrun::kWakeup];
  auto* last = static_cast<Waiter*>(std::exchange(queue.last, waiter));
  waiter->next = last ? std::exchange(last->next, waiter) : waiter;
  ++queue.nrelements;
  syncrun::announce_work(*srun);
  return 0;
}

int signalfirst_syncrun(syncrun_t* srun, syncwlist_t* syncwlist) {
  return syncrun::signal_list(*srun, syncwlist, /*all=*/false);
}

int signalall_syncrun(syncrun_t* srun, syncwlist_t* syncwlist) {
  return syncrun::signal_list(*srun, syncwlist, /*all=*/true);
}

void init_syncwlist(syncwlist_t* wlist) { *wlist = {wlist, wlist, 0}; }

void initmove_syncwlist(syncwlist_t* dest, syncwlist_t* src) {
  const syncwlist_t moved = *src;
  init_syncwlist(src);
  if (moved.nrnodes == 0) {
    init_syncwlist(dest);
    return;
  }
  *dest = moved;
  syncrun::follow_pending_entry(syncrun::WaiterPool::owner_of(syncrun::last_of(moved)), src, dest);
}

int free_syncwlist(syncwlist_t* wlist, syncqueue_t* wlistqueue) {
  if (wlist->nrnodes > 0) {
    auto* srun = wlistqueue ? static_cast<syncrun_t*>(wlistqueue->last) : nullptr;
    if (!srun || &srun->queues[syncrun::kWlist] != wlistqueue) return EINVAL;
    if (!syncrun::owns_entries(*srun, *wlist)) return EINVAL;
    if (srun->waitinfo.wlist == wlist) {
      // The running thread was about to wait on a list that no longer exists.
      srun->waitinfo = {};
      setstateabort_syncrun(srun);
    }
    for (Waiter* entry = syncrun::first_of(*wlist); entry;) {
      syncrun::retire_entry(*srun, std::exchange(entry, entry->next));
    }
    syncrun::release_storage_if_empty(*srun);
  }
  *wlist = syncwlist_FREE;
  return 0;
}
