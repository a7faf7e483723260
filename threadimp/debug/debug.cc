#include "threadimp/debug/debug.h"

#include <threadimp.h>
#include <unistd.h>

#include "gthread/unwinder/unwinder.h"
#include "threadimp/debug/crash.h"
#include "threadimp/debug/dump_signal.h"
#include "threadimp/debug/locals.h"
#include "threadimp/debug/registry.h"
#include "threadimp/debug/simulation.h"
#include "threadimp/debug/stall.h"
#include "threadimp/debug/timeline.h"

namespace threadimp::debug {
namespace {

// The timeline and the simulation set kObserved when they start, and this clears it after them.
class DebugObserver final : public internal::Observer {
  void run_begins() override {
    claim_crash_signal();
    resume_stall_watch();
  }

  void deadlocked() override { Thread_Dump(STDERR_FILENO); }

  void before_choice() override {
    if (is_tracing()) note_end_of_turn();
    count_turn(*internal::this_scheduler);
  }

  void after_choice() override {
    internal::Scheduler& scheduler = *internal::this_scheduler;
    draw_next(scheduler);
    if (is_tracing()) note_start_of_turn();
    if (!is_tracing() && !is_simulating()) scheduler.slow_reasons &= ~internal::kObserved;
  }

  sched::Deadline before_blocking() override {
    return pass_virtual_time(*internal::this_scheduler);
  }
};

constinit DebugObserver the_observer;

}  // namespace

internal::Observer& observer() { return the_observer; }

bool attach(internal::Scheduler& scheduler, gthread::internal::Placement placement,
            bool handles_crashes) {
  return (!handles_crashes || (gthread::unwinder::Stack::prepare() && prepare_for_crashes())) &&
         start_checks(scheduler, placement) && register_scheduler(scheduler) &&
         start_timeline_if_asked(scheduler) && listen_for_dumps_if_asked() &&
         watch_for_stalls_if_asked();
}

void detach() {
  stop_watching_for_stalls();
  end_simulation();
  end_timeline();
  stop_listening_for_dumps();
  unregister_scheduler();
  stop_checks();
  release_crash_stack();
}

}  // namespace threadimp::debug
