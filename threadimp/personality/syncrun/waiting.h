// How a thread comes to wait, and how a signal queues it for the next pass.

#ifndef THREADIMP_PERSONALITY_SYNCRUN_WAITING_H_
#define THREADIMP_PERSONALITY_SYNCRUN_WAITING_H_

#include "threadimp/personality/syncrun/instance.h"

namespace syncrun {

// Makes `thread` wait as srun.waitinfo says. False if it cannot.
bool commit_wait(syncrun_t& srun, const syncthread_t& thread, Waiter* parent);
// The same for a woken thread, which keeps its record. False unless the wait is for a free event.
bool renew_wait(syncrun_t& srun, Waiter* waiter);
// Undoes what srun.waitinfo records, for a thread that will not wait after all.
void withdraw_wait(syncrun_t& srun);

// These end a Waiter's two roles. It is gone once it has neither.
void retire_thread(syncrun_t& srun, Waiter* waiter);
void retire_entry(syncrun_t& srun, Waiter* waiter);

// Each takes over the pending wake-ups of one kind, as a chain that ends in null.
Waiter* take_list_wakeups(syncrun_t& srun);
Waiter* take_event_wakeups(syncrun_t& srun);

// Clears the events that the instance's threads wait for, and tells the host.
void detach_waiters(syncrun_t& srun);

}  // namespace syncrun

#endif  // THREADIMP_PERSONALITY_SYNCRUN_WAITING_H_
