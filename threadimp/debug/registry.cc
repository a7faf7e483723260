#include "threadimp/debug/registry.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <utility>

#include "gthread/arch/arch.h"
#include "gthread/unwinder/unwinder.h"
#include "threadimp/debug/wait_names.h"

namespace threadimp::debug {
namespace {

using internal::State;

// One thing that tools/gdb/gthread.py must know of a library that has no debug information.
struct Fact {
  const char* topic = nullptr;
  const char* name = nullptr;
  size_t value = 0;
};

constexpr std::array kFixedFacts{
    Fact{"enrolment", "next", offsetof(SchedulerEntry, next)},
    Fact{"enrolment", "kernel_thread", offsetof(SchedulerEntry, kernel_thread)},
    Fact{"enrolment", "master", offsetof(SchedulerEntry, master)},
    Fact{"enrolment", "current", offsetof(SchedulerEntry, current)},
    Fact{"enrolment", "occupant", offsetof(SchedulerEntry, occupant)},
    Fact{"enrolment", "lanes", offsetof(SchedulerEntry, lanes)},
    Fact{"lane", "size", sizeof(internal::Lane)},
    Fact{"lane", "unit", internal::kLaneUnit},
    Fact{"lane", "occupant", offsetof(internal::Lane, swapper.Occupant)},
    Fact{"thread", "lane", offsetof(ThreadImp, cb.GThread_Private.Reserved)},
    Fact{"thread", "next", offsetof(ThreadImp, cb.ThreadNext)},
    Fact{"thread", "origin", offsetof(ThreadImp, cb.StackOrigin)},
    Fact{"thread", "start", offsetof(ThreadImp, cb.StackStart)},
    Fact{"thread", "swap_area", offsetof(ThreadImp, cb.SwapArea)},
    Fact{"thread", "procedure", gthread::arch::kInitialProcOffset},
    Fact{"thread", "state", offsetof(ThreadImp, state)},
    Fact{"thread", "flags", offsetof(ThreadImp, flags)},
    Fact{"thread", "id", offsetof(ThreadImp, id)},
    Fact{"thread", "extras", offsetof(ThreadImp, extras)},
    Fact{"extras", "is_data", internal::Extras::kIsData},
    Fact{"extras", "name", offsetof(internal::ThreadData, name)},
    Fact{"state", "ready", static_cast<size_t>(State::kReady)},
    Fact{"flag", "background", internal::kBackground},
};

// It ends with an empty fact.
constexpr auto kFacts = [] {
  constexpr size_t kStates = static_cast<size_t>(State::kRun) + 1;
  std::array<Fact, kFixedFacts.size() + gthread::arch::kSavedRegisters.size() +
                       gthread::arch::kSharedRegisters.size() + kStates + 1>
      facts;
  auto* end = std::ranges::copy(kFixedFacts, facts.begin()).out;
  for (const auto& saved : gthread::arch::kSavedRegisters) {
    *end++ = {"register", saved.name, saved.offset};
  }
  for (const char* name : gthread::arch::kSharedRegisters) *end++ = {"shared register", name};
  for (size_t state = static_cast<size_t>(State::kReady) + 1; state < kStates; ++state) {
    *end++ = {"wait", internal::what_ends(static_cast<State>(state)), state};
  }
  return facts;
}();

}  // namespace

// The script finds this by its name, and refuses a version that it does not know.
struct DebuggerInterface {
  size_t version;
  const Fact* facts;
  std::atomic<SchedulerEntry*> first;
  void (*first_resume_address)();  // Of a thread that has not started.
};

extern "C" {
[[gnu::used]] constinit DebuggerInterface nonstop_gthread_debugger{2, kFacts.data(), nullptr,
                                                                   gthread_enter};
}

namespace {

constinit thread_local SchedulerEntry* own_entry = nullptr;

// Only the kernel thread that forked lives on, and under a new number.
void in_child_of_fork() {
  for (SchedulerEntry* entry = first_scheduler(); entry != nullptr; entry = entry->next) {
    entry->kernel_thread = entry == own_entry ? gettid() : 0;
  }
}

SchedulerEntry* claim_entry() {
  for (SchedulerEntry* entry = first_scheduler(); entry != nullptr; entry = entry->next) {
    pid_t free = 0;
    if (entry->kernel_thread.compare_exchange_strong(free, gettid())) return entry;
  }
  auto* entry = new (std::nothrow) SchedulerEntry{.kernel_thread = gettid()};
  if (entry == nullptr) return nullptr;
  while (!nonstop_gthread_debugger.first.compare_exchange_weak(entry->next, entry)) {
  }
  return entry;
}

}  // namespace

SchedulerEntry* first_scheduler() { return nonstop_gthread_debugger.first; }

bool register_scheduler(const internal::Scheduler& scheduler) {
  static const bool follows_forks = pthread_atfork(nullptr, nullptr, in_child_of_fork) == 0;
  own_entry = follows_forks ? claim_entry() : nullptr;
  if (own_entry == nullptr) return false;
  own_entry->master = scheduler.master;
  own_entry->current = &scheduler.current;
  own_entry->occupant = &scheduler.swapper.Occupant;
  own_entry->lanes = scheduler.lanes.all().data();
  return true;
}

void unregister_scheduler() {
  if (SchedulerEntry* entry = std::exchange(own_entry, nullptr)) entry->kernel_thread = 0;
}

}  // namespace threadimp::debug
