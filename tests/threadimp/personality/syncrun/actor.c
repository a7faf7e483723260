#include "tests/threadimp/personality/syncrun/actor.h"

#include "C-kern/api/task/syncthread.h"
#include "C-kern/konfig.h"

static void note(struct Actor* actor, uint32_t signal) {
  struct Stage* stage = actor->stage;
  const syncrun_t* srun = &stage->srun;
  stage->note(stage, (struct Call){(int)(actor - stage->actors), signal,
                                   signal == syncthread_signal_WAKEUP ? retcode_syncrun(srun) : 0,
                                   leninitqueue_syncrun(srun), lenrunqueue_syncrun(srun),
                                   lenwaitqueue_syncrun(srun)});
}

static int act(syncthread_t* self, uint32_t signal) {
  struct Actor* actor = state_syncthread(self);
  struct Stage* stage = actor->stage;
  syncrun_t* srun = &stage->srun;
  note(actor, signal);
  handlesignal_syncthread(signal, continuelabel_syncrun(srun), run, run, aborted);
run:
  while (actor->next != actor->end) {
    const struct Step step = *actor->next++;
    switch (step.action) {
      case kYield:
        return 1; /* Ignored. */
      case kExit:
        actor->exited = true;
        exitthread_syncrun(srun, step.operand);
      case kAbort:
        abortthread_syncrun(srun);
      case kAwaitChild:
        (void)waitforexit_syncrun(srun);
        break;
      case kAwaitEvent:
        waitforevent_syncrun(srun, &stage->events[step.operand]);
        break;
      case kAwaitList:
        waitforlist_syncrun(srun, &stage->lists[step.operand]);
        break;
      case kEnlistAndExit:
        setstatewaitlist_syncrun(srun, &stage->lists[step.operand], NULL);
        exitthread_syncrun(srun, 0);
      default:
        perform(stage, step);
    }
  }
aborted:
  return 0;
}

static int act_from_buffer(syncthread_t* self, uint32_t signal) {
  init_syncthread(self, act, *(struct Actor**)state_syncthread(self));
  return act(self, signal);
}

/* Every other actor gets its argument in a buffer, of a size that varies. */
static int start(struct Stage* stage, int number) {
  struct Actor* actor = &stage->actors[number];
  if (actor->started) return 0;
  int error = 0;
  if (number % 2 == 0) {
    error = startthread_syncrun(&stage->srun, act, actor);
  } else {
    void* buffer = NULL;
    const uint8_t size = sizeof(void*) + (number % 50);
    error = startthread2_syncrun(&stage->srun, act_from_buffer, size, &buffer);
    if (!error) *(struct Actor**)memset(buffer, 0xA5, size) = actor;
  }
  actor->started = !error;
  return error;
}

int perform(struct Stage* stage, struct Step step) {
  switch (step.action) {
    case kStart:
      return start(stage, step.operand);
    case kSignalEvent:
      return signalevent_syncrun(&stage->srun, &stage->events[step.operand]);
    case kSignalFirst:
      return signalfirst_syncrun(&stage->srun, &stage->lists[step.operand]);
    case kSignalAll:
      return signalall_syncrun(&stage->srun, &stage->lists[step.operand]);
    default:
      abort();
  }
}
