#include "threadimp/personality/empire/proc.h"

namespace threadimp::empire {

constinit personality::Publication publication{publish, 0, static_cast<void*>(&LwpCurrent),
                                               nullptr};

void publish(ThreadImp* next) {
  lwpProc* proc = ThreadTable::record_of(next);
  if (proc == LwpCurrent) return;
  // To the client, a visit to the Undertaker is no switch.
  if (proc == nullptr && has(next, threadimp::internal::kBackground)) return;
  LwpCurrent = proc;
  *publication.context = proc != nullptr ? proc->ud : nullptr;
}

lwpProc& caller(const char* call) {
  LwpCurrent = &ThreadTable::get(call).caller(call);
  return *LwpCurrent;
}

lwpProc& named(const char* call, lwpProc* handle) {
  ThreadTable::get(call);
  if (handle == nullptr) sched::fault(call, "the thread is null");
  return *handle;
}

void store_context(const lwpProc& proc) { *publication.context = proc.ud; }

}  // namespace threadimp::empire

lwpProc* LwpCurrent = nullptr;
