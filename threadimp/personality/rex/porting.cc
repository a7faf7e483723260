// The original's porting interface. It is apart so that a client's own names win in a static link.

#include <lwp.h>

#include "threadimp/scheduler/interface.h"

namespace {

[[noreturn]] void refuse(const char* call) {
  threadimp::sched::fault(call, "it served only ports of the original library");
}

}  // namespace

void initp(pcb* /*p*/, void* /*sp*/) { refuse(__func__); }
void wrapp() { refuse(__func__); }
void onalarm(int /*sig*/) { refuse(__func__); }
