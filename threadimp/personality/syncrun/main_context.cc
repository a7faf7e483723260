#include <pthread.h>

#include <utility>

#include "C-kern/api/maincontext.h"
#include "threadimp/personality/syncrun/instance.h"

namespace {

// Unlike a thread_local's destructor, a key's does not run at exit(), so the instance is still
// whole for atexit handlers and the destructors of globals.
void release_when_thread_ends(syncrun_t* srun) {
  static pthread_key_t key;
  static const int error = pthread_key_create(
      &key, [](void* instance) { syncrun::release_storage(*static_cast<syncrun_t*>(instance)); });
  if (error == 0) pthread_setspecific(key, srun);
}

}  // namespace

syncrun_t* syncrun_maincontext() {
  thread_local syncrun_t instance = syncrun_FREE;
  thread_local bool registered = false;
  if (!std::exchange(registered, true)) release_when_thread_ends(&instance);
  return &instance;
}
