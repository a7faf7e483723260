// Runs a conversation again and again, and each time lets memory run out one allocation later.
// Every call must return, and once memory is back the same conversation must work.

#include <cextdecs.h>
#include <zsysc.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "tests/faults/check.h"

namespace {

long allocations_left = -1;  // Negative for no limit.
bool has_failed = false;

// The message that $RECEIVE has next, answered with `reply`.
bool serve(short number, const char* reply = "") {
  static short message[ZSYS_VAL_SMSG_WLEN];
  short file = 0;
  return READUPDATEX(0, message, sizeof(message)) == CCE && AWAITIOX(&file, , , , 0) != CCL &&
         message[0] == number && REPLYX(reply, std::strlen(reply)) == CCE;
}

bool converse() {
  static short buffer[4];
  short receive = -1;
  short self = -1;
  short terminal = -1;
  buffer[0] = 7;
  const bool worked = FILE_OPEN_("$RECEIVE", 8, &receive, , , 1, 1) == 0 &&
                      FILE_OPEN_("$SELF", 5, &self, , , 2, , ZSYS_VAL_OPENOPT_NOWAITOPEN) == 0 &&
                      serve(ZSYS_VAL_SMSG_OPEN) && AWAITIOX(&self, , , , 0) == CCE &&
                      WRITEREADX(self, buffer, 2, sizeof(buffer)) == CCE && serve(7, "pong") &&
                      AWAITIOX(&self, , , , 0) == CCE && std::memcmp(buffer, "pong", 4) == 0 &&
                      SIGNALTIMEOUT(1000) == CCE && FILE_CLOSE_(self) == 0 &&
                      serve(ZSYS_VAL_SMSG_CLOSE) && FILE_OPEN_("$ZTTY", 5, &terminal) == 0 &&
                      WRITEX(terminal, "a line that is no short one", 27) == CCE;
  for (short file = 2; file >= 0; --file) FILE_CLOSE_(file);
  CANCELTIMEOUT(-1);
  return worked;
}

}  // namespace

void* operator new(std::size_t size) {
  if (allocations_left == 0) {
    has_failed = true;
    throw std::bad_alloc();
  }
  --allocations_left;
  return std::malloc(size + 1);
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main() {
  setenv("GUARDIAN_NAME", "$SELF", 1);
  unsetenv("GUARDIAN_DIR");
  long allowed = 0;
  for (has_failed = true; has_failed; ++allowed) {
    has_failed = false;
    allocations_left = allowed;
    const bool worked = converse();
    allocations_left = -1;
    CHECK(worked || has_failed);
    CHECK(converse());
  }
  CHECK(allowed > 10);
  dprintf(STDOUT_FILENO, "ok\n");
}
