/* A stackless thread waits by returning, so all that it remembers is in its Stage. */

#include <syncrun_bridge.h>

#include "samples/three_ways/pipeline.h"

static syncrun_t srun = syncrun_FREE;

static void wake(Stage* stage) { signalevent_syncrun(&srun, &stage->event); }

static int run_stage(syncthread_t* self, uint32_t signal) {
  Stage* stage = state_syncthread(self);
  handlesignal_syncthread(signal, continuelabel_syncrun(&srun), run, run, aborted);
run:
  while (stage->remaining > 0) {
    while (!can_pass_on(stage)) waitforevent_syncrun(&srun, &stage->event);
    pass_on(stage);
    wake(stage - 1);
    wake(stage + 1);
  }
  exitthread_syncrun(&srun, 0);
aborted:
  return 0;
}

static int start(Stage* stage) { return startthread_syncrun(&srun, run_stage, stage); }
static void run_one_pass(void) { runall_syncrun(&srun); }
static int serve(void) { return serve_syncrun(&srun); }

const Way stackless_way = {"stackless", start, run_one_pass, wake, serve};
