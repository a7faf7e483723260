/* Runs each scene of a test in a process of its own, and checks how that ends. */

#ifndef TESTS_FAULTS_PROCESS_SCENES_H_
#define TESTS_FAULTS_PROCESS_SCENES_H_

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/check.h"

static int failed_scenes;

/* The child's exit status, or minus the signal that ended it. */
static inline int end_of(pid_t child) {
  int status = 0;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline void play_scene(const char* name, void (*scene)(void), int end, const char* words) {
  char said[4096] = "";
  FILE* errors = tmpfile();
  CHECK(errors != NULL && fflush(stdout) == 0);
  const pid_t child = fork();
  if (child == 0) {
    const struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(fileno(errors), STDERR_FILENO);
    fclose(errors);
    alarm(40);
    scene();
    _exit(0);
  }
  const int ended = end_of(child);
  CHECK(pread(fileno(errors), said, sizeof said - 1, 0) >= 0);
  fclose(errors);
  if (ended == end &&
      (*words == '\0' ? strstr(said, "nonstop-gthread") == NULL : strstr(said, words) != NULL))
    return;
  printf("%s ended with %d, not %d and \"%s\": %s\n", name, ended, end, words, said);
  ++failed_scenes;
}

/* `end` is as end_of gives it. stderr must hold `words`, or if they are empty no line of ours. */
#define SCENE(scene, end, words) play_scene(#scene, scene, end, words)

static inline int finish_scenes(void) {
  if (failed_scenes == 0) puts("ok");
  return failed_scenes;
}

#endif /* TESTS_FAULTS_PROCESS_SCENES_H_ */
