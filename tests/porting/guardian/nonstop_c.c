/* Calls written the way NonStop C writes them, compiled as strict C99. */

#include <stddef.h>
#include <string.h>
#include <tal.h>

#include <cextdecs>
#include <zsysc>

#define OMIT /**/
#define CHECK(condition) \
  if (!(condition)) return __LINE__

struct task {
  unsigned depth : 4;
  char _far buffer[8];
};

/* The process is named $SELF. Returns 0, or the line that failed. */
int nonstop_c_calls(void) {
  static struct task task = {2, "ping"};
  static char request[8];
  static const char* const name = "$self";
  zsys_ddl_receiveinformation_def info;
  struct task* woken = NULL;
  short receive, self, file, error, count;
  unsigned short unsigned_count;
  long tag = -1, address = -1;
  __int32_t narrow_tag;
  int calls = 0;

  CHECK(FILE_OPEN_("$RECEIVE", 8, &receive, /* access */, OMIT, OMIT, task.depth, 1) == 0);
  CHECK(FILE_OPEN_((char*)name, (short)strlen(name), &self, , , calls++ ? 0 : 2) == 0);
  CHECK(calls == 1);
  CHECK(FILE_OPEN_(name, , &file) == 29 && FILE_OPEN_() == 29);

  /* A pointer in a tag, and `long *` for `__int32_t *`. */
  CHECK(_status_eq(WRITEREADX(self, task.buffer, 4, sizeof task.buffer, NULL, (long)&task)));
  CHECK(_status_eq(WRITE(self, (short*)(void*)request, 0, 0, -7)));
  CHECK(READUPDATEX(receive, request, sizeof request, &unsigned_count) == CCE);
  CHECK(unsigned_count == 4 && FILE_GETRECEIVEINFO_((short*)&info) == 0 && info.z_messagetag == 0);
  CHECK(READUPDATE(receive, (short*)(void*)request, 2) == CCE);

  /* Omitted is not 0: with two messages unanswered, only the second call names one. */
  CHECK(_status_lt(REPLYX()) && FILE_GETINFO_(receive, &error) == 0 && error == 29);
  CHECK(_status_eq(REPLYX("pong!", 5, OMIT, 0)));
  CHECK(_status_eq(REPLYX(, , , 1, 2)));

  file = -1;
  CHECK(_status_eq(AWAITIOX(&file, &address, &count, &tag)));
  CHECK(file == self && count == 5 && tag == (long)&task && address == (long)task.buffer);
  CHECK(_status_gt(AWAITIOX(&file, OMIT, OMIT, &narrow_tag, OMIT)) && narrow_tag == -7);

  CHECK(READX(self, task.buffer, 8, , &task) == CCE && READ(receive, request, 0) == CCE);
  CHECK(AWAITIOX(&file, NULL, 0, &woken) == CCE && woken == &task);

  /* An omitted time limit waits, and 0 polls. */
  CHECK(READX(self, task.buffer, 8) == CCE && AWAITIOX(&file, , , , 0) == CCL);
  CHECK(SIGNALTIMEOUT(1) == CCE && CANCEL(self) == CCE);
  CHECK(READUPDATEX(receive, request, sizeof request) == CCG && REPLYX(NULL, 0) == CCE);
  return 0;
}
