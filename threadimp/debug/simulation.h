// The virtual clock and the shuffled schedule of <threadimp/simulation.h>.

#ifndef THREADIMP_DEBUG_SIMULATION_H_
#define THREADIMP_DEBUG_SIMULATION_H_

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {

// Whether the clock is virtual or the schedule shuffled.
bool is_simulating();

// At each reschedule. Moves a virtual clock on if the threads never all wait.
void count_turn(internal::Scheduler& scheduler);

// When no thread is ready. Moves a virtual clock on if it may, and returns the real time until
// which the scheduler should then block.
sched::Deadline pass_virtual_time(internal::Scheduler& scheduler);

// If the schedule is shuffled, brings one of the best ready threads to the front.
void draw_next(internal::Scheduler& scheduler);

void end_simulation();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_SIMULATION_H_
