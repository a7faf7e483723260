/* usage: plugin_host PLUGIN
 * A thread of the program and one of the plugin wake each other through one semaphore. */

#include <dlfcn.h>
#include <stdio.h>
#include <threadimp.h>

static void ask(intptr_t semaphore, intptr_t p2, intptr_t p3) {
  if (Thread_Semaphore_Wait((Thread_Semaphore*)semaphore, -1) == 0) puts("program woke");
  Thread_Semaphore_Post((Thread_Semaphore*)semaphore);
}

int main(int argc, char** argv) {
  Thread_Semaphore* semaphore = Thread_Semaphore_New(0);
  Thread_Module_Init(NULL);
  ThreadImp* own = Thread_Create(ask, (intptr_t)semaphore, 0, 0);
  Thread_Dispatch();

  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == NULL) return puts(dlerror());
  ThreadImp* (*start)(Thread_Semaphore*) = dlsym(plugin, "plugin_start");
  ThreadImp* guest = start(semaphore);
  if (guest == NULL || Thread_Next(own) != guest || Thread_Run() != 0) return 1;
  Thread_Semaphore_Free(semaphore);
  return dlclose(plugin);
}
