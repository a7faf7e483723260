#include "threadimp/debug/debug.h"

#include "threadimp/debug/dump_signal.h"
#include "threadimp/debug/registry.h"
#include "threadimp/debug/simulation.h"
#include "threadimp/debug/timeline.h"

namespace threadimp::debug {

bool attach(internal::Scheduler& scheduler) {
  return enrol(scheduler) && start_timeline_if_asked(scheduler) && listen_for_dumps_if_asked();
}

void detach(internal::Scheduler& scheduler) {
  end_simulation(scheduler);
  end_timeline();
  stop_listening_for_dumps();
  withdraw();
}

void before_choice(internal::Scheduler& scheduler) {
  if ((scheduler.slow_reasons & internal::kTraced) != 0) note_end_of_turn();
  if ((scheduler.slow_reasons & internal::kVirtualClock) != 0) count_turn(scheduler);
}

void after_choice(internal::Scheduler& scheduler) {
  if ((scheduler.slow_reasons & internal::kShuffled) != 0) draw_next(scheduler);
  if ((scheduler.slow_reasons & internal::kTraced) != 0) note_start_of_turn();
}

}  // namespace threadimp::debug
