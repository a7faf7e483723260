// The records of an instance's waiting threads. Events, lists and children point at them, so unlike
// running threads they never move.

#ifndef THREADIMP_PERSONALITY_SYNCRUN_WAITER_POOL_H_
#define THREADIMP_PERSONALITY_SYNCRUN_WAITER_POOL_H_

#include <cstdint>
#include <functional>
#include <map>

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncwait.h"
#include "threadimp/personality/syncrun/pages.h"

namespace syncrun {

// A waiting thread, an entry of a wait list, or both. Either can outlive the other: abortall leaves
// entries without threads, and free_syncwlist threads without entries.
struct Waiter {
  static Waiter* of(syncwait_t* wait) { return reinterpret_cast<Waiter*>(wait); }

  syncwait_t wait;
  Waiter* next;      // In a list, among the signalled, or among the page's vacant slots.
  syncevent_t exit;  // Its waiter is this thread's parent.
  int retcode;       // What the thread is woken with.
  uint16_t offset;   // From the start of the page.
  bool is_thread;
  bool is_entry;
};

class WaiterPool {
 public:
  WaiterPool(syncrun_t& owner, PageSupply& supply) : owner_(owner), supply_(supply) {}
  WaiterPool(const WaiterPool&) = delete;
  WaiterPool& operator=(const WaiterPool&) = delete;
  ~WaiterPool() { supply_.give_back_ring(last_); }

  // A record that is neither thread nor entry yet, or null.
  Waiter* take();
  void release_if_unused(Waiter* waiter);

  // The record of this pool that starts at `address`, or null. The address may be any at all.
  Waiter* find(const void* address);

  static syncrun_t& owner_of(Waiter* waiter);

  // Visits the threads, in the order in which they came if none has left. `visit` must not take or
  // release a record.
  template <typename Visit>
  void for_each_thread(Visit visit) {
    if (!last_) return;
    Page* page = last_;
    do {
      page = page->next;
      for (std::byte* slot = page->bytes; slot != page->end(); slot += sizeof(Waiter)) {
        auto* waiter = reinterpret_cast<Waiter*>(slot);
        if (waiter->is_thread) visit(*waiter);
      }
    } while (page != last_);
  }

 private:
  bool add_page();

  syncrun_t& owner_;
  PageSupply& supply_;
  Page* last_ = nullptr;  // The full pages come first in the ring.
  std::map<uintptr_t, Page*, std::greater<>> by_address_;
  Page* last_found_ = nullptr;
};

}  // namespace syncrun

#endif  // THREADIMP_PERSONALITY_SYNCRUN_WAITER_POOL_H_
