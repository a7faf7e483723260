/* Static and swapped threads run the same code, and differ only in how they are created. */

#include <errno.h>
#include <threadimp.h>

#include "samples/three_ways/pipeline.h"

enum { STACK_BYTES = 16 * 1024 };

static void wake(Stage* stage) {
  if (stage->thread) Thread_Ready(stage->thread);
}

static void run_stage(intptr_t argument, intptr_t p2, intptr_t p3) {
  (void)p2, (void)p3;
  Stage* stage = (Stage*)argument;
  while (stage->remaining > 0) {
    while (!can_pass_on(stage)) Thread_Suspend();
    pass_on(stage);
    wake(stage - 1);
    wake(stage + 1);
  }
  stage->thread = NULL;
}

static int start_static(Stage* stage) {
  stage->thread = Thread_Create_Static(STACK_BYTES, run_stage, (intptr_t)stage, 0, 0);
  return stage->thread ? 0 : errno;
}

static int start_swapped(Stage* stage) {
  stage->thread = Thread_Create(run_stage, (intptr_t)stage, 0, 0);
  return stage->thread ? 0 : errno;
}

const Way static_way = {"static", start_static, Thread_Dispatch, wake, Thread_Run};
const Way swapped_way = {"swapped", start_swapped, Thread_Dispatch, wake, Thread_Run};
