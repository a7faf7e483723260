/* The start-up module of every resident program: how an invocation starts, makes threads and ends.
 */

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#include "stand_ins.h"

DECLARE_REAL(_exit);
DECLARE_REAL(abort);
DECLARE_REAL(pthread_exit);
DECLARE_REAL(raise);
DECLARE_REAL(sigaction);

extern char resident_data_start[];
extern char resident_data_end[];
int main(int argc, char** argv, char** envp);

const struct Resident_Host* resident_host;
bool resident_forked;

STAND_IN char* program_invocation_name = "";
STAND_IN char* program_invocation_short_name = "";
extern char* __progname __attribute__((weak, alias("program_invocation_short_name")));

/* ---- Handlers ---- */

struct Handler {
  void (*plain)(void);
  void (*with_status)(int, void*);
  void* argument;
  struct Handler* earlier;
  bool shared; /* A constructor's, which every invocation inherits. */
};

static struct Handler* exit_handlers;
static struct Handler* quick_exit_handlers;

static int add_handler(struct Handler** list, struct Handler handler) {
  struct Handler* added = malloc(sizeof *added);
  if (added == NULL) return -1;
  *added = handler;
  added->earlier = *list;
  added->shared = resident_host == NULL;
  *list = added;
  if (resident_is_inside()) resident_clean_up_at_end();
  return 0;
}

static struct Handler take_handler(struct Handler** list) {
  const struct Handler latest = **list;
  if (!latest.shared) free(*list);
  *list = latest.earlier;
  return latest;
}

void resident_drop_handlers(void) {
  while (exit_handlers != NULL) take_handler(&exit_handlers);
  while (quick_exit_handlers != NULL) take_handler(&quick_exit_handlers);
}

static void run_handlers(struct Handler** list, int status) {
  while (*list != NULL) {
    const struct Handler handler = take_handler(list);
    if (handler.plain != NULL) handler.plain();
    if (handler.with_status != NULL) handler.with_status(status, handler.argument);
  }
}

STAND_IN int atexit(void (*function)(void)) {
  return add_handler(&exit_handlers, (struct Handler){.plain = function});
}

STAND_IN int on_exit(void (*function)(int, void*), void* argument) {
  return add_handler(&exit_handlers,
                     (struct Handler){.with_status = function, .argument = argument});
}

STAND_IN int at_quick_exit(void (*function)(void)) {
  return add_handler(&quick_exit_handlers, (struct Handler){.plain = function});
}

/* ---- Ending ---- */

STAND_IN void _Exit(int status) {
  if (resident_forked || resident_host == NULL) REAL(_exit)(status);
  resident_host->end(status);
  __builtin_trap();
}

STAND_IN void _exit(int status) { _Exit(status); }

STAND_IN void exit(int status) {
  run_handlers(&exit_handlers, status);
  resident_flush_streams();
  fflush(stdout);
  fflush(stderr);
  _Exit(status);
}

STAND_IN void quick_exit(int status) {
  run_handlers(&quick_exit_handlers, status);
  _Exit(status);
}

/* Whether the signal, if it were raised now, would end the process. */
static bool is_fatal(int number) {
  static const int harmless[] = {SIGCHLD, SIGCONT, SIGURG,  SIGWINCH,
                                 SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU};
  for (size_t index = 0; index < sizeof harmless / sizeof *harmless; ++index) {
    if (number == harmless[index]) return false;
  }
  struct sigaction action;
  sigset_t blocked;
  return REAL(sigaction)(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
         pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, number) == 0;
}

STAND_IN int raise(int number) {
  if (resident_is_inside() && is_fatal(number)) _Exit(resident_status_of_signal(number));
  return REAL(raise)(number);
}

STAND_IN void abort(void) {
  if (resident_is_inside()) _Exit(resident_status_of_signal(SIGABRT));
  REAL(abort)();
  __builtin_trap();
}

STAND_IN void pthread_exit(void* result) {
  if (resident_is_inside()) resident_host->end_thread();
  if (resident_is_inside() || resident_forked) exit(0);
  REAL(pthread_exit)(result);
  __builtin_trap();
}

STAND_IN void thrd_exit(int result) { pthread_exit((void*)(intptr_t)result); }

/* ---- Starting ---- */

static void start(const struct Resident_Host* host, FILE* const* streams, int argc, char** argv) {
  resident_host = host;
  stdin = resident_standard[0] = resident_lent[0] = streams[0];
  stdout = resident_standard[1] = resident_lent[1] = streams[1];
  stderr = resident_standard[2] = resident_lent[2] = streams[2];
  /* A terminal has more to give after an earlier invocation's end of input. */
  if (feof_unlocked(stdin)) clearerr(stdin);
  if (argc > 0) {
    char* slash = strrchr(argv[0], '/');
    program_invocation_name = argv[0];
    program_invocation_short_name = slash != NULL ? slash + 1 : argv[0];
  }
  exit(main(argc, argv, environ));
}

const struct Resident_Program resident_program = {RESIDENT_MARKER, resident_data_start,
                                                  resident_data_end, start};

bool resident_is_inside(void) {
  return resident_host != NULL && !resident_forked && resident_host->is_inside(&resident_program);
}

/* ---- Threads ---- */

struct ThreadImp* Thread_Create_With(const struct Thread_Options* options,
                                     Resident_Thread_Proc* proc, intptr_t p1, intptr_t p2,
                                     intptr_t p3) {
  return resident_host->create_with(options, proc, p1, p2, p3);
}

struct ThreadImp* Thread_Create(Resident_Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3) {
  return resident_host->create_with(NULL, proc, p1, p2, p3);
}

struct ThreadImp* Thread_Create_Static(size_t stack_bytes, Resident_Thread_Proc* proc, intptr_t p1,
                                       intptr_t p2, intptr_t p3) {
  return resident_host->create_static(stack_bytes, proc, p1, p2, p3);
}
