/* A server for the tests. It echoes a request, unless that is one of these:
 *
 *   pid       Its process id
 *   state     Its dialog_info, its openers, and how many dialogs have been aborted
 *   error N   The same as `state`, with the error number N
 *   call      Sends its process id to $SELF, and passes the answer on. So the test can hold it up
 *   exit N    Stops with that completion code, and does not reply
 *   abend     Likewise, with a text
 *   startup   What it was started with
 *
 * With the variable OSS it takes no startup messages. With OPENS=N it refuses more openers than
 * that, and with STUBBORN it does not stop at its last close. */

#include <cextdecs.h>
#include <guardian/startup.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zsysc.h>

enum { kLargest = 2 << 20 };

static char buffer[kLargest + 1];
static startup_msg_type startup;

static const char* variable(const char* name) { return getenv(name) != NULL ? getenv(name) : ""; }

static int describe_startup(int argc, char** argv) {
  char text[256] = "";
  assign_msg_type assign;
  int size = sprintf(buffer, "[%.16s][%s]", startup.defaults.whole, startup.param);
  for (int i = 1; i < argc; ++i) size += sprintf(buffer + size, "<%s>", argv[i]);
  if (getenv("OSS") != NULL) {
    size += sprintf(buffer + size, " %s %s", variable("EXTRA"), getcwd(text, sizeof text));
    return size;
  }
  get_param_by_name("MY-PARAM", text, sizeof text);
  size += sprintf(buffer + size, "[%s]", text);
  if (get_assign_msg_by_name("LOG", &assign) == 0) {
    size += sprintf(buffer + size, "[%.24s %x %d %d %d]", assign.filename.whole, assign.field_mask,
                    assign.secondary_extent, assign.exclusion_spec, assign.record_size);
  }
  return size +
         sprintf(buffer + size, "%s%s", variable("GUARDIAN_VOLUME"), variable("GUARDIAN_DEFINES"));
}

static int call_the_test(void) {
  short file = -1;
  int count = 0;
  FILE_OPEN_("$SELF", 5, &file);
  WRITEREADX(file, buffer, sprintf(buffer, "%d", getpid()), 100, &count);
  FILE_CLOSE_(file);
  return count;
}

int main(int argc, char** argv) {
  const int most_openers = getenv("OPENS") != NULL ? atoi(variable("OPENS")) : 1000;
  int openers = 0;
  int aborts = 0;
  short receive = -1;
  if (getenv("OSS") == NULL) get_startup_msg(&startup, NULL);
  if (FILE_OPEN_("$RECEIVE", 8, &receive, , , , 1) != 0) return 1;
  for (;;) {
    int count = 0;
    int number = 0;
    short info[17];
    short dialog = 0;
    const short error = READUPDATEXL(receive, buffer, kLargest, &count);
    if (error != 0) {
      short kind = 0;
      memcpy(&kind, buffer, sizeof kind);
      const int is_refused = kind == ZSYS_VAL_SMSG_OPEN && openers == most_openers;
      REPLYX(, , , , is_refused ? 12 : 0);
      openers += kind == ZSYS_VAL_SMSG_OPEN && !is_refused;
      aborts += kind == ZSYS_VAL_SMSG_DIALOGABORT && count == 2;
      if (kind == ZSYS_VAL_SMSG_CLOSE && --openers == 0 && getenv("STUBBORN") == NULL) return 0;
      continue;
    }
    FILE_GETRECEIVEINFO_(info, &dialog);
    buffer[count] = '\0';
    if (count > 20) {
      /* Echoed. */
    } else if (strcmp(buffer, "pid") == 0) {
      count = sprintf(buffer, "%d", getpid());
    } else if (strcmp(buffer, "state") == 0 || sscanf(buffer, "error %d", &number) == 1) {
      count = sprintf(buffer, "%d %d %d", dialog, openers, aborts);
    } else if (strcmp(buffer, "call") == 0) {
      count = call_the_test();
    } else if (sscanf(buffer, "exit %d", &number) == 1) {
      return number;
    } else if (strcmp(buffer, "abend") == 0) {
      PROCESS_STOP_(, , 1, , , , "out of luck", 11);
    } else if (strcmp(buffer, "startup") == 0) {
      count = describe_startup(argc, argv);
      puts("to standard output");
      fflush(stdout);
    }
    REPLYXL(buffer, count, , , number);
  }
}
