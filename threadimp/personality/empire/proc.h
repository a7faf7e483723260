// An Empire thread's record, and what the parts of the personality share.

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
  char* stack_bottom = nullptr;
  const char* top_band = nullptr;

  std::string name;
};

namespace threadimp::empire {

using ThreadTable = personality::ThreadTable<lwpProc>;

// ---- threads.cc ----

// The caller's record, which LwpCurrent then names.
lwpProc& caller(const char* call);

// Faults if the handle is null.
lwpProc& named(const char* call, lwpProc* handle);

// For a thread that has waited for the poll. That was a thread in the original, so coming back from
// it was a switch, which stored the context variable.
void store_context(const lwpProc& proc);

// ---- checks.cc ----

// Runs the entry of a thread with LWP_STACKCHECK between its guard bands.
void run_between_bands(lwpProc& proc);

// Aborts if the thread has LWP_STACKCHECK and its stack is damaged.
void check_stack(const lwpProc& proc);

// Prints a line if the thread has LWP_PRINT.
void trace(const lwpProc& proc, const char* event);

// The switch hook for both, needed once any thread has a flag.
void check_and_trace(ThreadImp* next);

// ---- sleeping.cc ----

bool wakes_before(const ThreadImp* first, const ThreadImp* second);
void end_sleep(lwpProc& proc);

// ---- signals.cc ----

// False if out of memory or descriptors.
bool catch_signals(const int* signals);

// ---- locks.cc ----

// For a thread that has ended in a lock call: lets those behind it go on.
void abandon_lock(lwpProc& proc);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_PROC_H_
