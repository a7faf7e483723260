// unittest_task_syncrun: a parent awaits a child, which waits for an event and then on a list.

#include <cerrno>

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncthread.h"
#include "C-kern/api/task/syncwait.h"

namespace {

constexpr int kChildCode = 7;

struct Program {
  syncrun_t srun = syncrun_FREE;
  syncevent_t event = syncevent_FREE;
  syncwlist_t list = syncwlist_FREE;
  int code_seen = 0;
};

int child(syncthread_t* self, uint32_t signal) {
  auto* program = static_cast<Program*>(state_syncthread(self));
  handlesignal_syncthread(signal, continuelabel_syncrun(&program->srun), start, done, done);
start:
  waitforevent_syncrun(&program->srun, &program->event);
  waitforlist_syncrun(&program->srun, &program->list);
  return 0;
done:
  exitthread_syncrun(&program->srun, kChildCode);
}

int parent(syncthread_t* self, uint32_t signal) {
  auto* program = static_cast<Program*>(state_syncthread(self));
  handlesignal_syncthread(signal, continuelabel_syncrun(&program->srun), start, done, done);
start:
  if (startthread_syncrun(&program->srun, child, program) != 0) goto done;
  program->code_seen = waitforexit_syncrun(&program->srun);
done:
  exitthread_syncrun(&program->srun, 0);
}

}  // namespace

int unittest_task_syncrun() {
  Program program;
  syncrun_t* srun = &program.srun;
  if (const int error = startthread_syncrun(srun, parent, &program)) return error;
  const auto pass_leaves = [srun](size_t running, size_t waiting) {
    return runall_syncrun(srun) == 0 && lenrunqueue_syncrun(srun) == running &&
           lenwaitqueue_syncrun(srun) == waiting;
  };
  const bool behaved = pass_leaves(0, 2) && signalevent_syncrun(srun, &program.event) == 0 &&
                       pass_leaves(0, 2) && signalall_syncrun(srun, &program.list) == 0 &&
                       pass_leaves(1, 1) && pass_leaves(0, 0) && program.code_seen == kChildCode;
  free_syncrun(srun);
  return behaved ? 0 : EINVAL;
}
