/* The idioms of Unix tools, as a resident program. Its first argument chooses one. */

#undef NDEBUG
#define _GNU_SOURCE
#include <assert.h>
#include <err.h>
#include <error.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threadimp.h>

#include "tests/faults/check.h"
#include "tests/faults/personalities/list_options.h"

void host_closes(FILE* stream);

static __far FILE* shared_log;
static char buffer[BUFSIZ];

static void say_goodbye(void) { printf("bye"); }
static void say_status(int status, void* text) { printf("%s%d", (char*)text, status); }
static void say_later(intptr_t p1, intptr_t p2, intptr_t p3) {
  (void)p1, (void)p2, (void)p3;
  printf("later;");
}

static int status_of(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  return WEXITSTATUS(status);
}

static void write_file(void) { fputs("result", fopen("file", "w")); }

#define IDIOM(name) if (strcmp(idiom, name) == 0)

static void end(const char* idiom) {
  errno = ENOENT;
  IDIOM("err") err(7, "no %s", "luck");
  IDIOM("errx") errx(7, "no %s", "luck");
  IDIOM("error") error(7, ENOENT, "no %s", "luck");
  IDIOM("error_at_line") error_at_line(7, 0, "in.c", 3, "no luck");
  IDIOM("abort") abort();
  IDIOM("assert") assert(idiom == NULL);
  IDIOM("raise") raise(SIGCHLD), raise(SIGTERM);
  IDIOM("on_exit") atexit(say_goodbye), on_exit(say_status, "status "), exit(7);
  IDIOM("quick_exit") on_exit(say_status, ""), at_quick_exit(say_goodbye), quick_exit(7);
  IDIOM("pthread_exit") {
    atexit(say_goodbye);
    Thread_Create(say_later, 0, 0, 0);
    printf("first;");
    pthread_exit(NULL);
  }
  IDIOM("exec") {
    CHECK(execl("/none", "none", NULL) == -1 && errno == ENOENT);
    execlp("sh", "sh", "-c", "cat; echo oh >&2; exit 7", NULL);
  }
  IDIOM("daemon") {
    CHECK(daemon(1, 0) == 0);
    exit(9);
  }
}

static void leave_files(const char* idiom) {
  IDIOM("file_exit") write_file(), exit(0);
  IDIOM("file_return") write_file();
  IDIOM("file_errx") write_file(), errx(1, "oh");
  IDIOM("file_terminate") write_file(), Thread_Terminate();
  IDIOM("file_freopen") {
    CHECK(freopen("file", "w", stdout) != NULL);
    printf("result");
  }
  IDIOM("file_dup2") {
    const int saved = dup(1);
    const int file = creat("file", 0600);
    CHECK(dup2(file, 1) == 1 && close(file) == 0);
    printf("res");
    CHECK(write(1, "ult", 3) == 3 && dup2(saved, 1) == 1 && close(saved) == 0);
    printf("back");
  }
  IDIOM("file_buffer") {
    FILE* file = fopen("file", "w");
    setbuf(file, buffer);
    fputs("result", file);
    memset(buffer, 'x', sizeof buffer);
  }
  IDIOM("file_closed_by_host") {
    FILE* file = fopen("file", "w");
    fputs("result", file);
    host_closes(file);
  }
  IDIOM("file_far_open") fputs("res", shared_log = fopen("file", "w"));
  IDIOM("file_far_close") fputs("ult", shared_log), fclose(shared_log);
}

static void use_streams(const char* idiom) {
  char block[4];
  IDIOM("cat") {
    for (ssize_t size = 0; (size = read(0, block, sizeof block)) > 0;) {
      CHECK(write(1, block, size) == size);
    }
  }
  IDIOM("thread_cat") {
    CHECK(Thread_Wait_Fd(0, POLLIN, -1) == 0);
    for (ssize_t size = 0; (size = Thread_Read(0, block, sizeof block, -1)) > 0;) {
      CHECK(Thread_Write_All(1, block, size, -1) == (size_t)size);
    }
  }
  IDIOM("vectors") {
    const struct iovec parts[] = {{block, 2}, {block + 2, 2}};
    CHECK(poll(&(struct pollfd){0, POLLIN, 0}, 1, -1) == 1);
    CHECK(readv(0, parts, 2) == 4 && writev(fileno(stdout), parts, 2) == 4);
    dprintf(2, "%d", 42);
  }
  IDIOM("inspect") {
    struct stat input;
    CHECK(fstat(0, &input) == 0);
    printf("%d %d", (int)input.st_size, isatty(1));
  }
  IDIOM("close") {
    CHECK(getchar() == 'o' && fclose(stdin) == 0 && fclose(stdout) == 0);
    CHECK(close(0) == 0 && close(1) == 0 && write(1, "x", 1) == -1 && errno == EBADF);
  }
  IDIOM("fdopen") fputs("said", fdopen(1, "w"));
  IDIOM("merge") {
    CHECK(dup2(1, 2) == 2);
    fputs("said", stderr);
  }
  IDIOM("unbuffered") setvbuf(stdout, NULL, _IONBF, 0), printf("said");
  IDIOM("warn") errno = ENOENT, warn("one"), warnx("two");
  IDIOM("strtok") {
    printf("%s", strtok(strcpy(buffer, "a b"), " "));
    Thread_Yield();
    printf("%s", strtok(NULL, " "));
  }
}

static int start_children(const char* idiom) {
  pid_t child = 0;
  IDIOM("fork") {
    if ((child = fork()) == 0) _exit(7);
  }
  IDIOM("vfork") {
    if ((child = vfork()) == 0) _exit(7);
  }
  IDIOM("child_returns") {
    printf("once;");
    if ((child = fork()) == 0) return printf("child;"), 7;
  }
  IDIOM("child_complains") {
    if ((child = fork()) == 0) execl("/none", "none", NULL), perror("exec"), _exit(7);
  }
  IDIOM("pipeline") {
    int ends[2];
    CHECK(pipe(ends) == 0);
    if ((child = fork()) == 0) {
      CHECK(close(0) == 0 && dup(ends[0]) == 0 && close(ends[1]) == 0);
      execlp("tr", "tr", "a-z", "A-Z", NULL);
    }
    CHECK(write(ends[1], "loud", 4) == 4 && close(ends[0]) == 0 && close(ends[1]) == 0);
  }
  IDIOM("posix_spawn") posix_spawnp(&child, "cat", NULL, NULL, (char*[]){"cat", NULL}, environ);
  IDIOM("system") printf("<"), printf("%d>", WEXITSTATUS(system("cat; exit 7")));
  IDIOM("popen") {
    FILE* sorter = popen("sort", "w");
    CHECK(fputs("b\na\n", sorter) >= 0 && pclose(sorter) == 0);
    FILE* source = popen("echo c; exit 7", "r");
    putchar(getc(source));
    return WEXITSTATUS(pclose(source));
  }
  return child != 0 ? status_of(child) : 0;
}

int main(int argc, char** argv) {
  if (argv[0][0] != '/') return list_options(stdout, argc, argv), 0;
  const char* idiom = argv[1];
  IDIOM("suspend") Thread_Suspend();
  IDIOM("exec_sleep") execlp("sleep", "sleep", "100", NULL);
  IDIOM("exit_in_library")((void (*)(void))strtoul(argv[2], NULL, 10))();
  end(idiom);
  leave_files(idiom);
  use_streams(idiom);
  return start_children(idiom);
}
