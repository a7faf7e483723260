// A Rex thread's record, and what the parts of the personality share.

#ifndef THREADIMP_PERSONALITY_REX_PROCESS_H_
#define THREADIMP_PERSONALITY_REX_PROCESS_H_

#include <lwp.h>

#include "threadimp/personality/common/thread_table.h"

extern "C" pcb* currp;

namespace threadimp::rex {

struct Process : pcb, personality::TableEntry<Process> {
  static constexpr const char* kInitCall = "initlp";

  Process() : pcb{} {}

  [[nodiscard]] bool runs_handlers() const {
    return thread != nullptr && has(thread, internal::kBackground);
  }

  void on_join() {
    context = thread;
    pri = Thread_Priority(thread);
  }

  void on_end() {
    context = nullptr;
    dead = 1;
  }

  // It has readied itself with no memory to hold its place, so its next reschedp only yields.
  bool stays_ready = false;
};

using ThreadTable = personality::ThreadTable<Process>;

// After initlp, on its kernel thread, and outside an I/O handler.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local bool may_switch;

inline void require_may_block(const char* call) {
  if (!may_switch) [[unlikely]] {
    ThreadTable::get(call);
    sched::fault(call, "called in an I/O handler, which must not block");
  }
}

// Keeps a descriptor with O_ASYNC from ending the process.
void disarm_sigio();

}  // namespace threadimp::rex

#endif  // THREADIMP_PERSONALITY_REX_PROCESS_H_
