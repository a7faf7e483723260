// What lies behind a syncrun_t.
//
//   queue        holds                                     bytes each
//   INIT         StartedThread and its argument, packed    32 and more
//   RUN          syncthread_t, packed                      16
//   RUN2         AwaitedThread, packed                     24
//   WAIT, WAIT2  a Waiter of the pool                      56
//   WLIST, WAKEUP and the wait lists are chained through those same Waiters.

#ifndef THREADIMP_PERSONALITY_SYNCRUN_INSTANCE_H_
#define THREADIMP_PERSONALITY_SYNCRUN_INSTANCE_H_

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncthread.h"
#include "C-kern/api/task/syncwait.h"
#include "threadimp/personality/syncrun/packed_queue.h"
#include "threadimp/personality/syncrun/pages.h"
#include "threadimp/personality/syncrun/waiter_pool.h"
#include "threadimp/scheduler/scheduler.h"

namespace syncrun {

enum QueueId : uint8_t { kInit, kRun, kRun2, kWait, kWait2, kWlist, kWakeup };

struct StartedThread {
  syncthread_t thread;
  syncevent_t exit;
  size_t size;  // With the argument that follows.
};

struct AwaitedThread {
  syncthread_t thread;
  Waiter* parent;
};

// Exists from the first need until the instance is empty again.
struct Storage {
  explicit Storage(syncrun_t& owner) : waiters(owner, pages) {}

  PageSupply pages;
  WaiterPool waiters;
  const ThreadImp* runner = nullptr;  // The package_thread that began the present pass.
};

// The package's running thread; null for the master, which may start the package in mid-pass.
inline const ThreadImp* package_thread() {
  const threadimp::internal::Scheduler* scheduler = threadimp::internal::this_scheduler;
  return scheduler && scheduler->current != scheduler->master ? scheduler->current : nullptr;
}

// Whoever runs the instance and sleeps while it is idle: the bridge.
class Host {
 public:
  // Whether what `address` points at will be there when the instance's threads run.
  [[nodiscard]] virtual bool can_reach(const void* address) const = 0;
  // A thread has been started or signalled.
  virtual void work_arrived() = 0;
  // The running thread asked to wait for `event`, but has ended instead.
  virtual void wait_withdrawn(const syncevent_t* event) = 0;
  // The running and waiting threads are gone, or about to go.
  virtual void threads_removed() = 0;
  // The host must not touch the instance again.
  virtual void instance_freed() = 0;

 protected:
  ~Host() = default;
};

inline Storage* storage_of(const syncrun_t& srun) {
  return static_cast<Storage*>(srun.internal.storage);
}
inline Host* host_of(const syncrun_t& srun) { return static_cast<Host*>(srun.internal.host); }

inline PackedQueue packed_queue(syncrun_t& srun, QueueId id) {
  return {srun.queues[id], storage_of(srun)->pages};
}

inline void announce_work(const syncrun_t& srun) {
  if (Host* host = host_of(srun)) host->work_arrived();
}

bool is_empty(const syncrun_t& srun);

// Null if memory has run out.
Storage* ensure_storage(syncrun_t& srun);
// Forgets every thread and entry, and touches nothing of the client's.
void release_storage(syncrun_t& srun);
void release_storage_if_empty(syncrun_t& srun);

}  // namespace syncrun

#endif  // THREADIMP_PERSONALITY_SYNCRUN_INSTANCE_H_
