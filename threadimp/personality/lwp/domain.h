// The process's LWPs, as threads of one kernel thread's scheduler.
//
// The Amiga's ready list is the scheduler's ring, with a mark on the LWP that counts as its head.

#ifndef THREADIMP_PERSONALITY_LWP_DOMAIN_H_
#define THREADIMP_PERSONALITY_LWP_DOMAIN_H_

#include <lwp.h>
#include <threadimp.h>

#include "threadimp/personality/lwp/table.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::lwp {

// Never destroyed: other kernel threads may alert to the very end.
class Domain {
 public:
  // The caller's, which it claims if no kernel thread has. Null if out of memory.
  static Domain* try_claim(const char* call);
  static Domain& claim(const char* call);

  // Whether the caller's kernel thread has claimed it; and the domain of any, or null.
  static bool is_callers();
  static Domain* existing();

  Table& table() { return table_; }

  // Makes an LWP of a record whose thread is new, and places it. False if out of memory.
  bool admit(Lwp& lwp);

  long run();
  void wait(Lwp& self);
  void alert(Lwp& lwp);

  // As Table::post, from another kernel thread.
  bool alert_from_outside(APTR descriptor);

 private:
  Domain();

  static void bury(void* record);
  void deliver_posted();
  void put_at_head(ThreadImp* thread);
  void leave_list(ThreadImp* thread);

  Table table_;
  ThreadImp* head_ = nullptr;
  sched::Notifier notifier_;
};

// The running LWP; null for any other caller, and inside CallBigStack.
[[gnu::tls_model("initial-exec"),
  gnu::visibility("hidden")]] extern constinit thread_local Lwp* switchable;

// Faults unless the caller is an LWP that may switch.
void require_lwp(const char* call);

// Faults inside CallBigStack.
void refuse_big_stack(const char* call);

}  // namespace threadimp::lwp

#endif  // THREADIMP_PERSONALITY_LWP_DOMAIN_H_
