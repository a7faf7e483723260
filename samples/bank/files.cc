// Opening files, and checking calls.

#include <guardian.h>

#include <cstdio>
#include <cstring>

#include "samples/bank/bank.h"

namespace bank {

short last_error(short file) {
  short error = 0;
  FILE_GETINFO_(file, &error);
  return error;
}

void check(_cc_status status, short file, const char* call) {
  if (!_status_lt(status)) return;
  const short error = last_error(file);
  std::fprintf(stderr, "bank: %s: error %d: %s\n", call, error, Guardian_Error_Text(error));
  PROCESS_STOP_(, , 1);
}

void open_receive(int nowait_depth, int receive_depth) {
  short file = -1;
  const short error = FILE_OPEN_("$RECEIVE", 8, &file, , , nowait_depth, receive_depth);
  check(error == 0 ? CCE : CCL, file, "$RECEIVE");
  check(SETMODE(file, 80, 4), file, "SETMODE");
}

short open_process(const char* name) {
  constexpr short kNoSuchProcess = 14;
  short file = -1;
  for (int tries = 0; tries < 3000; ++tries) {
    if (FILE_OPEN_(name, std::strlen(name), &file, , , kNowaitDepth) != kNoSuchProcess) break;
    DELAY(1);
  }
  check(file >= 0 ? CCE : CCL, file, name);
  check(SETMODE(file, 30, 1), file, "SETMODE");
  return file;
}

}  // namespace bank
