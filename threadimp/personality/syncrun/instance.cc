#include "threadimp/personality/syncrun/instance.h"

#include <algorithm>
#include <new>

namespace syncrun {

bool is_empty(const syncrun_t& srun) {
  return std::ranges::all_of(srun.queues, [](auto& queue) { return queue.nrelements == 0; });
}

Storage* ensure_storage(syncrun_t& srun) {
  if (!srun.internal.storage) [[unlikely]] {
    srun.internal.storage = new (std::nothrow) Storage(srun);
    // free_syncwlist is given only this queue, and finds the instance by it.
    if (srun.internal.storage) srun.queues[kWlist].last = &srun;
  }
  return storage_of(srun);
}

void release_storage(syncrun_t& srun) {
  if (Storage* storage = storage_of(srun)) {
    for (const QueueId id : {kInit, kRun, kRun2}) packed_queue(srun, id).clear();
    delete storage;
  }
  void* host = srun.internal.host;
  srun = syncrun_FREE;
  srun.internal.host = host;
}

void release_storage_if_empty(syncrun_t& srun) {
  if (!srun.running.thread && is_empty(srun)) release_storage(srun);
}

}  // namespace syncrun
