/* The process calls, from C. The program is its own child: the startup text says what to do. */

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>
#include <dlaunch.h>
#include <errno.h>
#include <guardian/startup.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zsysc.h>

#define EXPECT(actual, wanted) expect(actual, wanted, __LINE__)
#define TEXT(text) text, (short)strlen(text)

typedef struct {
  short handle[10];
  char name[ZSYS_VAL_LEN_PROCESSDESCR + 1];
} Child;

static const char* self;
static zsys_ddl_smsg_def message;
static short message_length;
static zsys_ddl_smsg_procdeath_def* const death = &message.u_z_msg.z_procdeath;

static void expect(long long actual, long long wanted, int line) {
  if (actual == wanted) return;
  fprintf(stderr, "calls.c:%d: %lld, not %lld\n", line, actual, wanted);
  _exit(99);
}

static short last_error(short file) {
  short error = 0;
  FILE_GETINFO_(file, &error);
  return error;
}

static void open_receive(int options) {
  short file = -1;
  EXPECT(FILE_OPEN_("$RECEIVE", 8, &file, , , , 1, options), 0);
}

/* ---- The child ---- */

static int obey(const char* order) {
  const zsys_ddl_ssid_def subsystem = {"OWNER   ", 7, 8};
  const struct rlimit no_core = {0, 0};
  char text[64];
  short count = 0;
  setrlimit(RLIMIT_CORE, &no_core);
  if (strcmp(order, "abend") == 0) PROCESS_STOP_(, , 1);
  if (strcmp(order, "stop") == 0) PROCESS_STOP_(, , , 300, 77, &subsystem, "done", 4);
  if (strcmp(order, "trap") == 0) signal(SIGILL, SIG_DFL), raise(SIGILL);
  if (strcmp(order, "echo") != 0) return (int)strtol(order, NULL, 10);
  for (open_receive(0);;) {
    if (_status_ne(READUPDATEX(0, text, sizeof text, &count))) count = 0;
    REPLYX(text, count);
  }
}

/* ---- Its creator ---- */

static Child create(const char* program, int option, const char* name) {
  Child child = {0};
  short length = 0;
  EXPECT(PROCESS_CREATE_(TEXT(program), , , , , , , 120, , child.handle, , option, TEXT(name),
                         child.name, sizeof child.name - 1, &length),
         0);
  return child;
}

static short send_startup(const Child* child, const char* order) {
  startup_msg_type startup;
  short file = -1;
  EXPECT(get_startup_msg(&startup, NULL), 0);
  snprintf(startup.param, sizeof startup.param, "%s", order);
  EXPECT(FILE_OPEN_(TEXT(child->name), &file), 0);
  WRITEX(file, (char*)&startup, sizeof startup);
  EXPECT(last_error(file), 70);
  return file;
}

static Child start(const char* order, int option, const char* name) {
  const Child child = create(self, option, name);
  FILE_CLOSE_(send_startup(&child, order));
  return child;
}

static short next_message(void) {
  EXPECT(READX(0, (char*)&message, sizeof message, &message_length), CCG);
  return message.u_z_msg.z_msgnumber[0];
}

static void expect_death(const Child* child, int code, int abended) {
  EXPECT(next_message(), -101);
  EXPECT(CHILD_LOST_((char*)&message, message_length, child->handle), 4);
  EXPECT(death->z_completion_code, code);
  EXPECT(death->z_flags, abended);
}

static void expect_echo(const char* name) {
  char text[] = "ping";
  short file = -1;
  short count = 0;
  EXPECT(FILE_OPEN_(TEXT(name), &file), 0);
  EXPECT(WRITEREADX(file, text, 4, 4, &count), CCE);
  EXPECT(count, 4);
  FILE_CLOSE_(file);
}

static pid_t pid_of(Child* child) {
  int32_t pid = 0;
  EXPECT(PROCESS_GETINFO_(child->handle, , , , , , , , , , , , , , , , , , , , , , &pid), 0);
  return pid;
}

static void reports_each_kind_of_end(void) {
  short mine[10];
  PROCESSHANDLE_GETMINE_(mine);
  Child child = start("3", 0, "");
  expect_death(&child, 3, 0);
  EXPECT(death->z_procname.zlen, 0);
  EXPECT(CHILD_LOST_((char*)&message, message_length, mine), 0);

  child = start("stop", 1, "$KID");
  expect_death(&child, 300, 0);
  EXPECT(death->u_z_termination_code.z_termination_code, 77);
  EXPECT(death->z_subsystem.z_version, 8);
  EXPECT(death->z_termtext_len == 4 && memcmp(death->u_z_data.z_termtext, "done", 4) == 0, 1);
  EXPECT(death->z_procname.zlen, (long long)strlen(child.name));
  EXPECT(memcmp((char*)death + death->z_procname.zoffset, child.name, strlen(child.name)), 0);

  child = start("abend", 1, "$KID");
  expect_death(&child, 5, 1);
  child = start("trap", 2, "");
  expect_death(&child, -1, 1);

  child = start("echo", 0, "");
  kill(pid_of(&child), SIGKILL);
  expect_death(&child, 9, 1);
  EXPECT(death->u_z_termination_code.z_termination_code, SIGKILL);
  EXPECT(death->z_killer.z_word[0], -1);

  child = start("echo", 4, "");
  EXPECT(PROCESS_STOP_(child.handle), 0);
  EXPECT(PROCESS_GETINFO_(child.handle), 4);
  expect_death(&child, 6, 0);
  EXPECT(PROCESSHANDLE_COMPARE_(&death->z_killer, mine), 2);
}

static void keeps_old_messages_until_receive_is_open(void) {
  FILE_CLOSE_(0);
  const Child named = start("abend", 1, "$OLD");
  while (PROCESS_GETPAIRINFO_(named.handle) != 9) DELAY(1);
  open_receive(ZSYS_VAL_OPENOPT_OLDFMTSYSMSG);
  EXPECT(next_message(), -6);
  const short* words = message.u_z_msg.z_msgnumber;
  EXPECT(memcmp(&words[1], "$OLD  ", 6) == 0 && words[4] == -1 && words[11] == 5, 1);
  EXPECT(CHILD_LOST_((char*)&message, message_length, named.handle), 4);
  const Child unnamed = start("2", 0, "");
  EXPECT(next_message(), -5);
  EXPECT(words[11], 2);
  EXPECT(CHILD_LOST_((char*)&message, message_length, unnamed.handle), 4);
  EXPECT(CHILD_LOST_((char*)&message, message_length, named.handle), 0);
  FILE_CLOSE_(0);
  open_receive(0);
}

static volatile sig_atomic_t child_signals;
static void count_signal(int number) { child_signals += number == SIGCHLD; }

static void leaves_the_programs_own_children_alone(void) {
  signal(SIGCHLD, count_signal);
  Child child = start("echo", 0, "");
  const pid_t pid = pid_of(&child);
  EXPECT(wait(NULL) == -1 && errno == ECHILD, 1);
  kill(pid, SIGTERM);
  while (kill(pid, 0) == 0) usleep(1000); /* It is reaped with no call of ours. */
  expect_death(&child, 9, 1);
  EXPECT(child_signals, 0);
  signal(SIGCHLD, SIG_IGN);
  child = start("4", 0, "");
  expect_death(&child, 4, 0);
  signal(SIGCHLD, SIG_DFL);
  EXPECT(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD, 1);
}

static void creates_without_waiting(void) {
  process_launch_parms_def parms = P_L_DEFAULT_PARMS_;
  const zsys_ddl_smsg_proccreate_def* created = &message.u_z_msg.z_proccreate;
  Child child = {0};
  parms.program_name = (char*)self;
  parms.program_name_len = (int32_t)strlen(self);
  parms.nowait_tag = 70000;
  EXPECT(PROCESS_LAUNCH_(&parms), 0);
  EXPECT(next_message(), -102);
  EXPECT(created->z_tag == 70000 && created->z_error == 0, 1);
  memcpy(child.handle, &created->z_phandle, sizeof child.handle);
  memcpy(child.name, created->u_z_data.z_procname, created->z_procname_len);
  FILE_CLOSE_(send_startup(&child, "1"));
  expect_death(&child, 1, 0);

  EXPECT(PROCESS_CREATE_(TEXT("MISSING"), , , , , , , , , , , , , , , , , 5), 0);
  EXPECT(next_message(), -102);
  EXPECT(created->z_tag == 5 && created->z_error == 1 && created->z_error_detail == 11, 1);
  parms.version = 2;
  EXPECT(PROCESS_LAUNCH_(&parms), 2);
}

static void refuses_bad_orders(void) {
  short detail = 0;
  short length = 0;
  char small[8];
  EXPECT(PROCESS_CREATE_(, , , , , , , , , , , &detail) == 2 && detail == 1, 1);
  EXPECT(PROCESS_CREATE_(TEXT("true; true"), , , , , , , , , , &detail) == 1 && detail == 13, 1);
  EXPECT(PROCESS_CREATE_(TEXT("=NONE"), , , , , , , , , , &detail) == 1 && detail == 198, 1);
  EXPECT(PROCESS_CREATE_(TEXT("/proc/version")), 12);
  EXPECT(PROCESS_CREATE_(TEXT(self), , , , , , , 200, , , &detail) == 2 && detail == 5, 1);
  EXPECT(PROCESS_CREATE_(TEXT(self), , , , , , , , , , &detail, 1, TEXT("$../A")), 11);
  EXPECT(detail, 13);
  EXPECT(PROCESS_CREATE_(TEXT(self), , , , , , , , , , &detail, , , , small, 8, &length), 1);
  EXPECT(detail, 563);
  EXPECT(PROCESS_CREATE_(, , , , , , , , , , , , 3), 22);
}

static void survives_malformed_sequences(void) {
  const short overlong[] = {-3, 2, 0x7F7F};
  const short truncated[] = {-2, 0};
  const short* bad[] = {overlong, truncated};
  for (int i = 0; i < 2; ++i) {
    const Child child = create(self, 0, "");
    const short file = send_startup(&child, "0");
    WRITEX(file, (const char*)bad[i], 6 - (2 * i));
    EXPECT(last_error(file), 565);
    FILE_CLOSE_(file);
    expect_death(&child, 5, 1);
  }
}

static void lets_an_early_opener_wait(void) {
  Child child = create(self, 1, "$LATE");
  const pid_t other = fork();
  if (other == 0) expect_echo("$LATE"), _exit(0);
  const short file = send_startup(&child, "echo");
  DELAY(5);
  FILE_CLOSE_(file);
  expect_echo("$LATE");
  int status = -1;
  EXPECT(waitpid(other, &status, 0) == other && status == 0, 1);
  short detail = 0;
  EXPECT(PROCESS_CREATE_(TEXT(self), , , , , , , , , , &detail, 1, TEXT("$late")), 11);
  EXPECT(detail, 10);

  char name[16] = "";
  short length = 0;
  short ancestor[10];
  short mine[10];
  int32_t index = 0;
  PROCESSHANDLE_GETMINE_(mine);
  EXPECT(PROCESS_GETPAIRINFO_(, name, sizeof name, &length, , , &index, ancestor), 4);
  EXPECT(strcmp(name, "\\LINUX.$LATE") == 0 && PROCESSHANDLE_COMPARE_(ancestor, mine) == 2, 1);
  EXPECT(PROCESS_GETPAIRINFO_(, name, sizeof name, &length, , , &index), 8);
  EXPECT(PROCESS_GETPAIRINFO_(, name, length), 4);
  short id[4] = {0, 0, 0, -1};
  memcpy(id, "$LATE ", 6);
  EXPECT(ABEND(id), CCE);
  expect_death(&child, 6, 1);
}

/* For each kind of name: handle to descriptor and back, and never past any maximum. */
static void handles_make_round_trips(void) {
  unsigned seed = 1;
  for (int round = 0; round < 12; ++round) {
    char name[8] = "";
    const int option = "\0\1\2\4"[round % 4];
    for (int i = 0, size = 2 + (rand_r(&seed) % 5); option == 1 && i < size; ++i) {
      name[i] = (char)(i == 0 ? '$' : 'A' + (rand_r(&seed) % 26));
    }
    Child child = start("echo", option, name);
    for (short max = 0; max < 40; ++max) {
      char text[41];
      short length = 0;
      memset(text, '#', sizeof text);
      const int fits = max >= (short)strlen(child.name);
      EXPECT(PROCESSHANDLE_TO_FILENAME_(child.handle, text, max, &length), fits ? 0 : 563);
      EXPECT(text[max] == '#' && (!fits || memcmp(text, child.name, length) == 0), 1);
    }
    short again[10];
    EXPECT(FILENAME_TO_PROCESSHANDLE_(TEXT(child.name), again), 0);
    EXPECT(PROCESSHANDLE_COMPARE_(again, child.handle), 2);
    expect_echo(child.name);

    char bare[7] = "";
    short pin = 0;
    short length = -1;
    EXPECT(PROCESSHANDLE_DECOMPOSE_(again, , &pin, , , , , bare, 6, &length), 0);
    EXPECT(length, option == 1 ? (int)strlen(name) : option == 0 ? 0 : 4 + (option / 2));
    const short codes[] = {48, 62, 42, 39};
    short values[40];
    EXPECT(PROCESS_GETINFOLIST_(0, &pin, , , , codes, 4, values, 40, &length), 0);
    EXPECT(PROCESSHANDLE_COMPARE_(values, again), 2);
    EXPECT(values[10] == (option != 0) && values[11] == 120, 1);
    EXPECT(length == 13 + ((values[12] + 1) / 2) && !memcmp(&values[13], child.name, values[12]),
           1);
    EXPECT(PROCESS_STOP_(again), 0);
    expect_death(&child, 6, 0);
    EXPECT(FILENAME_TO_PROCESSHANDLE_(TEXT(child.name), again), 14);
  }
}

static void describes_the_caller(void) {
  const short codes[] = {48, 999};
  const short priority = 77;
  const short by_priority = 42;
  short handle[10];
  short values[12];
  short length = 0;
  short detail = 0;
  short pin = 0;
  char text[48] = "";
  int32_t node = 0;
  EXPECT(PROCESS_GETINFOLIST_(, , , , , codes, 2, values, 12, &length, &detail), 11);
  EXPECT(detail, 999);
  EXPECT(PROCESS_GETINFOLIST_(, , , , , codes, 1, values, 9, &length, &detail), 1);
  EXPECT(detail, 563);
  EXPECT(PROCESS_SETINFO_(, , 42, &priority, 1), 0);
  EXPECT(PROCESS_GETINFOLIST_(0, &pin, , , , codes, 1, values, 12, &length, , 1, &by_priority, 1,
                              &priority, 1),
         0);
  PROCESSHANDLE_NULLIT_(handle);
  EXPECT(PROCESSHANDLE_DECOMPOSE_(handle), 590);
  EXPECT(PROCESS_GETINFO_(handle), 0);
  EXPECT(PROCESSHANDLE_COMPARE_(handle, values), 2);
  EXPECT(PROCESS_GETINFO_(, text, 3, &length, , , , , , , , , , , , , , , , , &detail), 1);
  EXPECT(detail, 563);
  EXPECT(PROCESS_GETPAIRINFO_(), 7);
  EXPECT(NODENUMBER_TO_NODENAME_(, text, 8, &length), 0);
  EXPECT(NODENAME_TO_NODENUMBER_(text, length, &node) == 0 && node == MYSYSTEMNUMBER(), 1);
  EXPECT(NODENAME_TO_NODENUMBER_(TEXT("\\PARIS"), &node), 18);
  EXPECT(PROCESSNAME_CREATE_(text, 8, &length, 1, , , 1) == 0 && length == 6, 1);
  EXPECT(PROCESSNAME_CREATE_(text + 8, 8, &length, 1, , , 1) == 0 && memcmp(text, text + 8, 6), 1);
}

static void times_in_microseconds(void) {
  int32_t stopped = 0;
  int32_t kept = 0;
  EXPECT(TIMER_START_(0, 0, 0, &kept), 590);
  EXPECT(TIMER_START_(100, 1, 1, &stopped) + TIMER_START_(200, 0x10002, 0x100000003, &kept), 0);
  EXPECT(TIMER_STOP_(stopped), 0);
  EXPECT(next_message(), -22);
  EXPECT(message.u_z_msg.z_timesignal.z_parm1 == 2 && message.u_z_msg.z_timesignal.z_parm2 == 3, 1);
  EXPECT(TIMER_STOP_(kept), 590);
}

static void runs_a_pair_alone(void) {
  const pid_t primary = fork();
  if (primary == 0) {
    const short processor_down[] = {-2, 0};
    short table[2][20];
    short index = -1;
    short error = 0;
    setenv("GUARDIAN_NAME", "$PAIR", 1);
    open_receive(0);
    EXPECT(PROCESS_GETPAIRINFO_(), 4);
    EXPECT(PROCESS_CREATE_(, , , , , , , , , 1, , , 3), 10);
    EXPECT(CHECKPOINT(, &index, 1), 0x0100 + 201);
    EXPECT(CHECKOPEN(table[0], 0, , , , , &error) == CCL && error == -1, 1);
    memset(table, -1, sizeof table);
    PROCESSHANDLE_GETMINE_(table[1]);
    EXPECT(OPENER_LOST_((const char*)processor_down, 4, table[0], &index, 2, 20), 6);
    EXPECT(index == 1 && table[1][0] == -1, 1);
    EXPECT(OPENER_LOST_((const char*)processor_down, 4, table[0], &index, 2, 20), 0);
    _exit(0);
  }
  int status = -1;
  EXPECT(waitpid(primary, &status, 0) == primary && status == 0, 1);
}

int main(int argc, char** argv) {
  startup_msg_type startup;
  self = argv[0];
  INITIALIZER();
  EXPECT(get_startup_msg(&startup, NULL), 0);
  if (argc == 3) { /* Creates a program, gives it a text, and then opens it again at once. */
    open_receive(0);
    const Child child = create(argv[1], 0, "");
    short file = send_startup(&child, argv[2]);
    FILE_CLOSE_(file);
    const short error = FILE_OPEN_(TEXT(child.name), &file);
    EXPECT(next_message(), -101);
    printf("open %s, code %d\n", error == 0 ? "taken" : "not taken", death->z_completion_code);
    return 0;
  }
  if (startup.param[0] != '\0') return obey(startup.param);
  open_receive(0);
  reports_each_kind_of_end();
  keeps_old_messages_until_receive_is_open();
  leaves_the_programs_own_children_alone();
  creates_without_waiting();
  refuses_bad_orders();
  survives_malformed_sequences();
  lets_an_early_opener_wait();
  handles_make_round_trips();
  describes_the_caller();
  times_in_microseconds();
  runs_a_pair_alone();
  return 0;
}
