/* usage: plugin_stranger PLUGIN
 * A program that knows nothing of the package. The kernel thread that has run the plugin ends after
 * the plugin has been unloaded, and its scheduler is released only then. */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static int status = 1;

static void* use_plugin(void* path) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (plugin == NULL) {
    puts(dlerror());
    return NULL;
  }
  int (*run)(void) = dlsym(plugin, "plugin_run_alone");
  status = run() != 0 || dlclose(plugin) != 0;
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, use_plugin, argv[1]) == 0) pthread_join(thread, NULL);
  return status;
}
