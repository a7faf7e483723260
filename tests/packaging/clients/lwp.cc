#include <lwp.h>
#include <proto/exec.h>

#include <cstdio>
#include <stdexcept>

static void answer(MsgPort* port) {
  if (ForkLWP(2048L, 4L)) return;
  try {
    throw std::runtime_error(GetMsg(port) != nullptr ? "ok" : "no message");
  } catch (const std::exception& thrown) {
    std::puts(thrown.what());
  }
}

int main() {
  MsgPort* port = CreateMsgPort();
  Message message{};
  answer(port);
  PutMsg(port, &message);
  return RunLWP() == 1 && ThisLWP == nullptr ? 0 : 1;
}
