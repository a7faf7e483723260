#include "threadimp/personality/common/deadlock.h"

#include <threadimp.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "threadimp/personality/common/package.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::personality {

void report_deadlock() {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  const size_t waiting =
      scheduler.counts.living() + (internal::has_ended(scheduler.master) ? 0 : 1);
  // What the program has printed is the best clue to how it got here.
  std::fflush(stdout);
  if (waiting == 0) {
    warn("the scheduler", "the last thread has ended, so nothing can ever wake; exiting");
    std::exit(0);
  }
  Thread_Dump(STDERR_FILENO);
  fault("the scheduler", "deadlock: every thread is blocked (%zu in all), and none can ever wake",
        waiting);
}

}  // namespace threadimp::personality
