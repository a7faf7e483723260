

#include "threadimp/personality/empire/checks.h"

#include <lwp.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "threadimp/personality/empire/proc.h"
#include "threadimp/scheduler/ready_queue.h"

namespace threadimp::empire {
namespace {

using Band = std::array<char, 1024>;

constexpr Band kBand = [] {
  Band band{};
  band.fill('\xA5');
  return band;
}();

char* bottom_of(const lwpProc& proc) {
  return personality::stack_of(proc.thread, proc.stack_bytes).data();
}

bool is_intact(const char* band) { return std::memcmp(band, kBand.data(), kBand.size()) == 0; }

// The thread's own stack may have no room left for the report.
[[noreturn]] void report_damage(const lwpProc& proc, const char* damage) {
  struct Report {
    const char* name;
    const char* damage;
  } report{proc.name.c_str(), damage};
  sched::call_on_master_stack(
      [](void* argument) -> intptr_t {
        const Report& what = *static_cast<Report*>(argument);
        sched::warn("LWP_STACKCHECK", "stack %s in thread %.200s", what.damage, what.name);
        std::abort();
      },
      &report);
  __builtin_unreachable();
}

}  // namespace

// A swapped thread shares what lies below its frames, so it has no band there.
void run_between_bands(lwpProc& proc) {
  Band top = kBand;
  if (GTHREAD_STATIC(&proc.thread->cb)) std::memcpy(bottom_of(proc), kBand.data(), kBand.size());
  proc.top_band = top.data();
  proc.entry(proc.ud);
  Thread_Terminate();  // While the band is still in scope.
}

void check_stack(const lwpProc& proc) {
  if (proc.top_band == nullptr) return;
  const bool is_static = GTHREAD_STATIC(&proc.thread->cb);
  const bool is_running = proc.thread == sched::self();
  if (!is_static && !is_running) return;
  const auto depth = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const auto limit = reinterpret_cast<uintptr_t>(bottom_of(proc));
  if ((is_running && depth < limit) || (is_static && !is_intact(bottom_of(proc)))) {
    report_damage(proc, "overflow");
  }
  if (!is_intact(proc.top_band)) report_damage(proc, "underflow");
}

void trace(const lwpProc& proc, const char* event) {
  if ((proc.flags & LWP_PRINT) == 0) return;
  const int saved_errno = errno;
  std::printf("lwp: %s (priority %d) %s\n", proc.name.c_str(),
              internal::priority_of(proc.thread->level), event);
  errno = saved_errno;
}

void check_and_trace(ThreadImp* next) {
  if (const lwpProc* leaving = ThreadTable::record_of(sched::self())) {
    check_stack(*leaving);
    trace(*leaving, sched::is_waiting(leaving->thread) ? "waits" : "yields");
  }
  if (const lwpProc* coming = ThreadTable::record_of(next)) trace(*coming, "runs");
}

}  // namespace threadimp::empire
