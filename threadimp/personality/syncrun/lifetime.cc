// An instance's lifetime, its queries, and starting threads.

#include <cerrno>
#include <new>

#include "threadimp/personality/syncrun/instance.h"
#include "threadimp/personality/syncrun/waiting.h"

namespace syncrun {
namespace {

// What waitforexit_syncrun waits for is the running thread's own affair. If that has stopped in a
// wait of the package, other threads may start more meanwhile.
void note_started(syncrun_t& srun, syncevent_t* exit) {
  if (!srun.running.thread || storage_of(srun)->runner == package_thread()) {
    srun.running.laststarted = exit;
  }
}

// After a failed start there is nothing to wait for. An earlier child's code would pass for this
// one's.
int refuse(syncrun_t& srun, int error) {
  note_started(srun, nullptr);
  return error;
}

StartedThread* start(syncrun_t& srun, syncrun_f mainfct, size_t argument_size) {
  constexpr size_t kUnit = alignof(StartedThread);
  const size_t size = sizeof(StartedThread) + ((argument_size + kUnit - 1) / kUnit * kUnit);
  if (!ensure_storage(srun)) return nullptr;
  void* entry = packed_queue(srun, kInit).append(size);
  if (!entry) {
    release_storage_if_empty(srun);
    return nullptr;
  }
  auto* started = new (entry) StartedThread{{mainfct, nullptr}, syncevent_FREE, size};
  note_started(srun, &started->exit);
  announce_work(srun);
  return started;
}

}  // namespace

}  // namespace syncrun

int init_syncrun(syncrun_t* srun) {
  *srun = syncrun_FREE;
  init_syncwlist(&srun->wakeup_list);
  return 0;
}

int free_syncrun(syncrun_t* srun) {
  if (srun->running.thread) return EINPROGRESS;
  syncrun::detach_waiters(*srun);
  if (syncrun::Host* host = syncrun::host_of(*srun)) host->instance_freed();
  syncrun::release_storage(*srun);
  return 0;
}

bool isfree_syncrun(const syncrun_t* srun) {
  const auto& [wlist, event, wait_label] = srun->waitinfo;
  const auto& [laststarted, thread, state] = srun->running;
  return syncrun::is_empty(*srun) && !srun->wakeup.continuelabel && srun->wakeup.retcode == 0 &&
         !wlist && !event && !wait_label && !laststarted && !thread && state == 0;
}

size_t leninitqueue_syncrun(const syncrun_t* srun) {
  return srun->queues[syncrun::kInit].nrelements;
}

size_t lenrunqueue_syncrun(const syncrun_t* srun) {
  return srun->queues[syncrun::kRun].nrelements + srun->queues[syncrun::kRun2].nrelements;
}

size_t lenwaitqueue_syncrun(const syncrun_t* srun) {
  return srun->queues[syncrun::kWait].nrelements + srun->queues[syncrun::kWait2].nrelements;
}

int startthread_syncrun(syncrun_t* srun, syncrun_f mainfct, void* initarg) {
  if (!mainfct) return syncrun::refuse(*srun, EINVAL);
  const syncrun::Host* host = syncrun::host_of(*srun);
  if (host && !host->can_reach(initarg)) return syncrun::refuse(*srun, EFAULT);
  syncrun::StartedThread* started = syncrun::start(*srun, mainfct, 0);
  if (!started) return syncrun::refuse(*srun, ENOMEM);
  started->thread.state = initarg;
  return 0;
}

int startthread2_syncrun(syncrun_t* srun, syncrun_f mainfct, uint8_t initargsize, void** initarg) {
  if (!mainfct || !initarg) return syncrun::refuse(*srun, EINVAL);
  syncrun::StartedThread* started = syncrun::start(*srun, mainfct, initargsize);
  if (!started) return syncrun::refuse(*srun, ENOMEM);
  *initarg = started->thread.state = started + 1;
  return 0;
}
