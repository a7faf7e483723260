// The virtual clock and the shuffled schedule of <threadimp/simulation.h>.

#ifndef THREADIMP_DEBUG_SIMULATION_H_
#define THREADIMP_DEBUG_SIMULATION_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// ---- While the scheduler cares for kVirtualClock ----

sched::Deadline virtual_now();

// At each reschedule.
void count_turn(internal::Scheduler& scheduler);

// When no thread is ready. Moves the clock on if it may, and returns the real time until which the
// scheduler should then block.
sched::Deadline pass_virtual_time(internal::Scheduler& scheduler);

// ---- While it cares for kShuffled ----

// Brings one of the best ready threads to the front.
void draw_next(internal::Scheduler& scheduler);

// ---- At any time ----

void end_simulation(internal::Scheduler& scheduler);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_SIMULATION_H_
