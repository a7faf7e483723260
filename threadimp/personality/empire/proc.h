// An Empire thread's record, and the variables that name the running thread.

#ifndef THREADIMP_PERSONALITY_EMPIRE_PROC_H_
#define THREADIMP_PERSONALITY_EMPIRE_PROC_H_

#include <lwp.h>

#include <cstdint>
#include <string>

#include "threadimp/personality/common/thread_table.h"

namespace threadimp::empire {

// It comes first in the record, where yield_and_publish looks for it.
struct UserData {
  void* ud = nullptr;
};

}  // namespace threadimp::empire

struct lwpProc : threadimp::empire::UserData, threadimp::personality::TableEntry<lwpProc> {
  static constexpr const char* kInitCall = "lwpInitSystem";

  void on_join() {}
  void on_end();

  void (*entry)(void*) = nullptr;
  int flags = 0;

  // Of its present sleep. One with a time limit has a serial number, counted from 1.
  int fd = -1;
  bool sleeps = false;
  uint64_t sleep_serial = 0;

  // The lock that it is queued for, or has been handed and does not know yet.
  lwp_rwlock* lock = nullptr;
  bool lock_granted = false;

  // For LWP_STACKCHECK, once it has started.
  int stack_bytes = 0;  // As asked for.
  const char* top_band = nullptr;

  std::string name;
};

namespace threadimp::empire {

using ThreadTable = personality::ThreadTable<lwpProc>;

// The switch hook, which sets LwpCurrent and the client's context variable, and where those are.
void publish(ThreadImp* next);
extern constinit personality::Publication publication;

// The caller's record, which LwpCurrent then names.
lwpProc& caller(const char* call);

// Faults if the handle is null.
lwpProc& named(const char* call, lwpProc* handle);

// For a thread that has waited for the poll. That was a thread in the original, so coming back from
// it was a switch, which stored the context variable.
void store_context(const lwpProc& proc);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_PROC_H_
