// A dead server's child does not take its name by opening another process.

#define _GNU_SOURCE
#include <cextdecs.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int line[2];

static void be_the_child(void) {
  char byte;
  short file;
  alarm(10);
  close(line[0]);
  if (read(line[1], &byte, 1) != 1) _exit(1); /* Its parent has died. */
  FILE_OPEN_("$OTHER", 6, &file);
  if (write(line[1], &byte, 1) != 1) _exit(1);
  _exit(read(line[1], &byte, 1) != 0); /* Stays until the end. */
}

/* The error from opening $RECEIVE as $SERV, in a process that has ended by the return. */
static int run_server(int forks) {
  int status = 0;
  const pid_t server = fork();
  if (server == 0) {
    short receive;
    alarm(5);
    setenv("GUARDIAN_NAME", "$SERV", 1);
    const int error = FILE_OPEN_("$RECEIVE", 8, &receive);
    if (error == 0 && forks && fork() == 0) be_the_child();
    _exit(error);
  }
  return waitpid(server, &status, 0) == server && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int discard(const char* path, const struct stat* status, int kind, struct FTW* place) {
  return remove(path);
}

int main(void) {
  char folder[4096], byte = 0;
  snprintf(folder, sizeof folder, "%s/namesXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir);
  if (mkdtemp(folder) == NULL || socketpair(AF_UNIX, SOCK_STREAM, 0, line) != 0) return 2;
  setenv("GUARDIAN_DIR", folder, 1);
  int error = -1;
  if (run_server(1) == 0 && close(line[1]) == 0 && write(line[0], &byte, 1) == 1 &&
      read(line[0], &byte, 1) == 1) {
    error = run_server(0);
  }
  close(line[0]);
  nftw(folder, discard, 4, FTW_DEPTH | FTW_PHYS);
  if (error < 0) return 2;
  if (error != 0) {
    printf("the restarted server could not open $RECEIVE: error %d\n", error);
    return 1;
  }
  puts("ok");
  return 0;
}
