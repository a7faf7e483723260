/* Child processes, which get the invocation's standard streams, and exec, which must not replace
 * the host. */

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand_ins.h"

DECLARE_REAL(close);
DECLARE_REAL(dup2);
DECLARE_REAL(execve);
DECLARE_REAL(execvpe);
DECLARE_REAL(fcntl);
DECLARE_REAL(fdopen);
DECLARE_REAL(fexecve);
DECLARE_REAL(fork);
DECLARE_REAL(forkpty);
DECLARE_REAL(kill);
DECLARE_REAL(open);
DECLARE_REAL(popen);
DECLARE_REAL(posix_spawn);
DECLARE_REAL(posix_spawnp);
DECLARE_REAL(setvbuf);
DECLARE_REAL(waitpid);

/* What a child's descriptors 0 to 2 are to be; -1 for closed. They are copies above 2, so that
 * putting one in place cannot destroy another. */
struct Copies {
  int fds[3];
};

static void close_copies(const struct Copies* copies) {
  const int saved_errno = errno;
  for (int fd = 0; fd <= 2; ++fd) {
    if (copies->fds[fd] >= 0) REAL(close)(copies->fds[fd]);
  }
  errno = saved_errno;
}

/* Descriptor `piped`, unless it is -1, is to be `pipe_end`. */
static bool make_copies(struct Copies* copies, int piped, int pipe_end) {
  if (resident_is_inside()) resident_flush();
  *copies = (struct Copies){{-1, -1, -1}};
  for (int fd = 0; fd <= 2; ++fd) {
    errno = EBADF;
    const int source = fd == piped ? pipe_end : resident_descriptor(fd);
    if (source >= 0) copies->fds[fd] = REAL(fcntl)(source, F_DUPFD_CLOEXEC, 3);
    if (copies->fds[fd] >= 0 || errno == EBADF) continue;
    close_copies(copies);
    return false;
  }
  return true;
}

/* ---- fork ---- */

/* In a child whose descriptors are in place: puts the standard streams on them. */
static void become_child(void) {
  FILE** const variables[] = {&stdin, &stdout, &stderr};
  resident_forked = true;
  for (int fd = 0; fd <= 2; ++fd) {
    FILE* stream = resident_standard[fd];
    const bool is_taken =
        (fd > 0 && stream == resident_standard[0]) || (fd > 1 && stream == resident_standard[1]);
    if (stream == NULL || stream != *variables[fd]) continue;
    if (!is_taken && resident_stream_descriptor(stream) >= 0) {
      stream->_fileno = fd;
    } else if ((stream = REAL(fdopen)(fd, fd == 0 ? "r" : "w")) != NULL) {
      *variables[fd] = stream;
    }
  }
  REAL(setvbuf)(stderr, NULL, _IONBF, 0);
}

static pid_t fork_with_streams(void) {
  if (!resident_is_inside()) return REAL(fork)();
  struct Copies copies;
  if (!make_copies(&copies, -1, -1)) return -1;
  const pid_t child = REAL(fork)();
  if (child == 0) {
    for (int fd = 0; fd <= 2; ++fd) {
      if (REAL(dup2)(copies.fds[fd], fd) < 0) REAL(close)(fd);
    }
    become_child();
  }
  close_copies(&copies);
  return child;
}

STAND_IN pid_t fork(void) { return fork_with_streams(); }

/* A child that shared the host's memory would end the invocation when it called _exit. */
STAND_IN pid_t vfork(void) { return fork_with_streams(); }
STAND_IN pid_t _Fork(void) { return fork_with_streams(); }

STAND_IN int forkpty(int* master, char* name, const struct termios* modes,
                     const struct winsize* size) {
  const bool is_inside = resident_is_inside();
  if (is_inside) resident_flush();
  const pid_t child = REAL(forkpty)(master, name, modes, size);
  if (child == 0 && is_inside) become_child();
  return child;
}

STAND_IN int daemon(int keep_folder, int keep_streams) {
  const pid_t child = fork_with_streams();
  if (child > 0 && resident_is_inside()) resident_host->abandon_child(child);
  if (child > 0) _exit(0);
  if (child < 0 || setsid() < 0 || (!keep_folder && chdir("/") != 0)) return -1;
  if (keep_streams) return 0;
  const int null = REAL(open)("/dev/null", O_RDWR);
  if (null < 0) return -1;
  for (int fd = 0; fd <= 2; ++fd) REAL(dup2)(null, fd);
  if (null > 2) REAL(close)(null);
  return 0;
}

/* ---- Waiting ---- */

/* What a child has written may be in a file that stands for a stream. */
static pid_t collect(pid_t child, int* status, int options) {
  const pid_t ended = REAL(waitpid)(child, status, options);
  if (ended > 0 && resident_is_inside()) resident_flush();
  return ended;
}

STAND_IN pid_t waitpid(pid_t child, int* status, int options) {
  return collect(child, status, options);
}

STAND_IN pid_t wait(int* status) { return collect(-1, status, 0); }

/* Its wait status, or -1. A cancel sends it `cancel_signal`, which may be 0 for none. */
static int finish(pid_t child, int cancel_signal) {
  if (resident_is_inside() && resident_host->await_child(child) == ECANCELED) {
    REAL(kill)(child, cancel_signal);
  }
  int status = -1;
  TEMP_FAILURE_RETRY(collect(child, &status, 0));
  return status;
}

/* ---- Spawning ---- */

struct Command {
  __typeof__(posix_spawn)* spawn;
  const char* file;
  char* const* argv;
  char* const* environment;
  const posix_spawnattr_t* attributes;
};

/* Returns 0 or an errno value. */
static int start(pid_t* child, struct Command command, int piped, int pipe_end) {
  struct Copies copies;
  if (!make_copies(&copies, piped, pipe_end)) return errno;
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd <= 2 && error == 0; ++fd) {
    error = copies.fds[fd] < 0 ? posix_spawn_file_actions_addclose(&actions, fd)
                               : posix_spawn_file_actions_adddup2(&actions, copies.fds[fd], fd);
  }
  if (error == 0) {
    error = command.spawn(child, command.file, &actions, command.attributes, command.argv,
                          command.environment);
  }
  posix_spawn_file_actions_destroy(&actions);
  close_copies(&copies);
  return error;
}

static int start_shell(pid_t* child, const char* line, int piped, int pipe_end) {
  char* const argv[] = {"sh", "-c", "--", (char*)line, NULL};
  return start(child, (struct Command){REAL(posix_spawn), "/bin/sh", argv, environ, NULL}, piped,
               pipe_end);
}

/* Nothing can be put before a program's own file actions. */
#define SPAWN(name)                                                                              \
  STAND_IN int name(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,   \
                    const posix_spawnattr_t* attributes, char* const argv[],                     \
                    char* const environment[]) {                                                 \
    if (actions != NULL) return REAL(name)(child, file, actions, attributes, argv, environment); \
    return start(child, (struct Command){REAL(name), file, argv, environment, attributes}, -1,   \
                 -1);                                                                            \
  }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

STAND_IN int system(const char* line) {
  if (line == NULL) return 1;
  pid_t child = 0;
  errno = start_shell(&child, line, -1, -1);
  return errno == 0 ? finish(child, 0) : -1;
}

STAND_IN FILE* popen(const char* line, const char* mode) {
  const bool reads = mode[0] == 'r';
  const bool is_valid =
      (reads || mode[0] == 'w') && (mode[1] == '\0' || strcmp(mode + 1, "e") == 0);
  if (!is_valid || !resident_is_inside()) return REAL(popen)(line, mode);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return NULL;
  const int near = ends[reads ? 0 : 1];
  const int far = ends[reads ? 1 : 0];
  pid_t child = 0;
  const int error = start_shell(&child, line, reads ? 1 : 0, far);
  REAL(close)(far);
  FILE* stream = error == 0 ? REAL(fdopen)(near, reads ? "r" : "w") : NULL;
  if (stream == NULL) REAL(close)(near);
  stream = resident_own_stream(stream, child);
  if (stream == NULL && error == 0) resident_host->abandon_child(child);
  if (stream == NULL) errno = error != 0 ? error : ENOMEM;
  return stream;
}

/* The C library's fclose waits for the child of its own popen. */
STAND_IN int pclose(FILE* stream) {
  pid_t child = 0;
  const int result = resident_close_stream(stream, &child);
  return child != 0 ? finish(child, 0) : result;
}

/* ---- exec: the new program runs in a child, and the invocation ends with its status ---- */

static int execute(bool searches, const char* file, char* const* argv, char* const* environment) {
  if (!resident_is_inside()) {
    return (searches ? REAL(execvpe) : REAL(execve))(file, argv, environment);
  }
  pid_t child = 0;
  const struct Command command = {searches ? REAL(posix_spawnp) : REAL(posix_spawn), file, argv,
                                  environment, NULL};
  errno = start(&child, command, -1, -1);
  if (errno != 0) return -1;
  const int status = finish(child, SIGTERM);
  _exit(WIFSIGNALED(status) ? resident_status_of_signal(WTERMSIG(status)) : WEXITSTATUS(status));
}

static int execute_list(bool searches, bool has_environment, const char* file, const char* first,
                        va_list rest) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word != NULL; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  char* argv[count];
  argv[0] = (char*)first;
  for (size_t index = 1; index < count; ++index) argv[index] = va_arg(rest, char*);
  return execute(searches, file, argv, has_environment ? va_arg(rest, char**) : environ);
}

STAND_IN int execve(const char* path, char* const argv[], char* const environment[]) {
  return execute(false, path, argv, environment);
}

STAND_IN int execvpe(const char* file, char* const argv[], char* const environment[]) {
  return execute(true, file, argv, environment);
}

STAND_IN int execv(const char* path, char* const argv[]) {
  return execute(false, path, argv, environ);
}

STAND_IN int execvp(const char* file, char* const argv[]) {
  return execute(true, file, argv, environ);
}

STAND_IN int execl(const char* path, const char* first, ...) {
  WITH_ARGUMENTS(first, const int result = execute_list(false, false, path, first, arguments));
  return result;
}

STAND_IN int execle(const char* path, const char* first, ...) {
  WITH_ARGUMENTS(first, const int result = execute_list(false, true, path, first, arguments));
  return result;
}

STAND_IN int execlp(const char* file, const char* first, ...) {
  WITH_ARGUMENTS(first, const int result = execute_list(true, false, file, first, arguments));
  return result;
}

STAND_IN int fexecve(int fd, char* const argv[], char* const environment[]) {
  if (!resident_is_inside()) return REAL(fexecve)(fd, argv, environment);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", resident_descriptor(fd));
  return execute(false, path, argv, environment);
}
