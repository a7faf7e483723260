#include "threadimp/personality/resident/children.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::resident {
namespace {

void collect(intptr_t child, intptr_t /*p2*/, intptr_t /*p3*/) {
  ChildWait().await(static_cast<pid_t>(child));
  sys::waitpid(static_cast<pid_t>(child), nullptr, WNOHANG);
}

}  // namespace

int ChildWait::await(pid_t child) {
  child_ = child;
  fd_ = static_cast<int>(syscall(SYS_pidfd_open, child, 0));
  if (fd_ < 0) return errno;
  int error = EINTR;
  while (error == EINTR) error = Thread_Wait_Fd(fd_, POLLIN, -1);
  Thread_Close(std::exchange(fd_, -1));
  return error;
}

void ChildWait::abandon() {
  if (fd_ < 0) return;
  Thread_Close(std::exchange(fd_, -1));
  abandon_child(child_);
}

void abandon_child(pid_t child) {
  if (sys::waitpid(child, nullptr, WNOHANG) != 0) return;
  if (ThreadImp* thread = Thread_Create(collect, child, 0, 0)) sched::make_background(thread);
}

}  // namespace threadimp::resident
