/* A line-based game lobby, built like the Empire server: a thread for each player, commands under
 * the read lock, a periodic update under the write lock, and main waiting for a signal. */

#define _GNU_SOURCE

#include <arpa/inet.h>
#include <errno.h>
#include <getopt.h>
#include <lwp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { PRIORITY = 1, STACK = 65536, SEATS = 64, LINE = 128, FARM_PRICE = 10, PATIENCE = 5 };

struct player {
  struct lwpProc* thread; /* NULL if the seat is free */
  int fd;
  long gold, farms;
  size_t buffered;
  char input[LINE];
};

static struct player seats[SEATS];
static void* player; /* The library keeps this pointing at the running thread's seat. */
static struct lwp_rwlock* update_lock;
static struct lwpSem* departures;
static int running_threads;
static bool closing;
static long year, update_seconds = 5;
static int listener;

static bool spawn(void (*entry)(void*), char* name, void* ud) {
  ++running_threads;
  if (lwpCreate(PRIORITY, entry, STACK, LWP_STACKCHECK, name, 0, NULL, ud)) return true;
  --running_threads;
  return false;
}

static void depart(void) {
  --running_threads;
  lwpSignal(departures);
}

/* False if the player has gone, or has stopped reading. */
static bool tell(const char* text) {
  const struct player* self = player;
  for (size_t left = strlen(text); left > 0;) {
    struct timeval patience = {PATIENCE, 0};
    const ssize_t sent = send(self->fd, text, left, MSG_NOSIGNAL);
    if (sent >= 0) {
      text += sent;
      left -= sent;
    } else if (errno != EAGAIN || closing || lwpSleepFd(self->fd, LWP_FD_WRITE, &patience) != 1) {
      return false;
    }
  }
  return true;
}

/* False at the end of the input, on a line that is too long, and when the lobby closes. */
static bool read_line(char line[LINE]) {
  struct player* self = player;
  const char* end;
  while (!(end = memchr(self->input, '\n', self->buffered))) {
    if (self->buffered == LINE) tell("line too long\n");
    if (self->buffered == LINE || closing) return false;
    if (lwpSleepFd(self->fd, LWP_FD_READ, NULL) != 1) return false;
    const ssize_t got = read(self->fd, self->input + self->buffered, LINE - self->buffered);
    if (got == 0 || (got < 0 && errno != EAGAIN)) return false;
    if (got > 0) self->buffered += got;
  }
  const size_t length = end - self->input;
  memcpy(line, self->input, length);
  line[length] = '\0';
  line[strcspn(line, "\r")] = '\0';
  self->buffered -= length + 1;
  memmove(self->input, end + 1, self->buffered);
  return true;
}

static void execute(const char* command, FILE* reply) {
  struct player* self = player;
  char name[21];
  int used = 0;
  if (sscanf(command, "name %20[a-zA-Z0-9]%n", name, &used) == 1 && command[used] == '\0') {
    lwpSetName(LwpCurrent, name);
    fprintf(reply, "you are %s\n", name);
  } else if (strcmp(command, "build") == 0 && self->gold < FARM_PRICE) {
    fprintf(reply, "a farm costs %d gold\n", FARM_PRICE);
  } else if (strcmp(command, "build") == 0) {
    self->gold -= FARM_PRICE;
    fprintf(reply, "you have %ld farms\n", ++self->farms);
  } else if (strcmp(command, "who") == 0) {
    fprintf(reply, "year %ld", year);
    for (const struct player* other = seats; other < seats + SEATS; ++other) {
      if (other->thread) fprintf(reply, ", %s has %ld gold", lwpName(other->thread), other->gold);
    }
    fputc('\n', reply);
  } else {
    fputs("commands: name LETTERS_OR_DIGITS, build, who, quit\n", reply);
  }
}

/* The reply is sent after unlocking, so that a slow reader cannot hold up the update. */
static bool answer(const char* command) {
  char text[SEATS * 64] = "";
  FILE* reply = fmemopen(text, sizeof text, "w");
  if (!reply) return false;
  lwp_rwlock_rdlock(update_lock);
  execute(command, reply);
  lwp_rwlock_unlock(update_lock);
  fclose(reply);
  return tell(text);
}

static void serve_player(void* seat) {
  struct player* self = seat;
  char line[LINE];
  self->thread = LwpCurrent;
  bool present = tell("welcome\n");
  while (present && read_line(line) && strcmp(line, "quit") != 0) present = answer(line);
  if (present) tell(closing ? "the lobby is closing\n" : "goodbye\n");
  close(self->fd);
  self->thread = NULL;
  depart();
}

static struct lwpProc *doorman, *updater;

static void admit_players(void* unused) {
  (void)unused;
  doorman = LwpCurrent;
  while (!closing) {
    if (lwpSleepFd(listener, LWP_FD_READ, NULL) != 1 || closing) continue;
    const int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && errno == EMFILE) lwpSleepUntil(time(NULL) + 1);
    if (fd < 0) continue;
    struct player* seat = seats;
    while (seat < seats + SEATS && seat->thread) ++seat;
    if (seat < seats + SEATS) {
      *seat = (struct player){.fd = fd, .gold = FARM_PRICE};
      if (spawn(serve_player, "guest", seat)) continue;
    }
    static const char refusal[] = "the lobby is full\n";
    send(fd, refusal, strlen(refusal), MSG_NOSIGNAL);
    close(fd);
  }
  depart();
}

/* It yields as a long update would, but no command sees a year half done. */
static void run_updates(void* unused) {
  (void)unused;
  updater = LwpCurrent;
  while (!closing && lwpSleepUntil(time(NULL) + update_seconds) == 0) {
    lwp_rwlock_wrlock(update_lock);
    for (struct player* seat = seats; seat < seats + SEATS; ++seat) {
      if (seat->thread) seat->gold += 1 + seat->farms;
      lwpYield();
    }
    printf("year %ld\n", ++year);
    lwp_rwlock_unlock(update_lock);
  }
  depart();
}

static void close_lobby(void) {
  closing = true;
  lwpWakeup(doorman);
  lwpWakeup(updater);
  for (const struct player* seat = seats; seat < seats + SEATS; ++seat) {
    if (seat->thread) lwpWakeup(seat->thread);
  }
  while (running_threads > 0) lwpWait(departures);
  lwp_rwlock_destroy(update_lock);
}

static long number_for(const char* option, long least, long most) {
  char* end;
  const long number = strtol(optarg, &end, 10);
  if (end != optarg && *end == '\0' && number >= least && number <= most) return number;
  fprintf(stderr, "empire_lobby: %s takes a number from %ld to %ld\n", option, least, most);
  exit(2);
}

_Noreturn static void usage(FILE* stream, int status) {
  fputs(
      "usage: empire_lobby [--port N] [--update SECONDS]\n"
      "Serves a game lobby on 127.0.0.1, by default on any free port with an update every 5 s.\n"
      "SIGINT, SIGTERM or SIGHUP closes it.\n",
      stream);
  exit(status);
}

static void listen_on(long port) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int on = 1;
  listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener, (struct sockaddr*)&address, size) != 0 || listen(listener, SEATS) != 0 ||
      getsockname(listener, (struct sockaddr*)&address, &size) != 0) {
    perror("empire_lobby: cannot listen");
    exit(EXIT_FAILURE);
  }
  printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
}

int main(int argc, char** argv) {
  static const struct option options[] = {{"port", required_argument, NULL, 'p'},
                                          {"update", required_argument, NULL, 'u'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  long port = 0;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (option == 'p') port = number_for("--port", 0, 65535);
    if (option == 'u') update_seconds = number_for("--update", 1, 86400);
    if (option == 'h') usage(stdout, EXIT_SUCCESS);
    if (option == '?') usage(stderr, 2);
  }
  if (optind < argc) usage(stderr, 2);
  setvbuf(stdout, NULL, _IOLBF, 0);

  static int signals[] = {SIGHUP, SIGINT, SIGTERM, 0};
  if (!lwpInitSystem(PRIORITY, &player, 0, signals)) return EXIT_FAILURE;
  update_lock = lwp_rwlock_create("update");
  departures = lwpCreateSem("departures", 0);
  listen_on(port);
  if (!update_lock || !departures || !spawn(admit_players, "doorman", NULL) ||
      !spawn(run_updates, "update", NULL)) {
    return EXIT_FAILURE;
  }

  const int signal = lwpSigWait();
  close_lobby();
  printf("closed on signal %d\n", signal);
  return EXIT_SUCCESS;
}
