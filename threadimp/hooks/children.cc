// Waiting for a child. SIGCHLD belongs to the program, so the end of one named child is awaited as
// a descriptor, and anything else is asked for now and then.

#include <sys/syscall.h>

#include <algorithm>
#include <new>

#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/wait.h"
#include "threadimp/io/descriptor_wait.h"

namespace threadimp::hooks {
namespace {

// `look` is the call with WNOHANG, and returns 0 if it has found nothing. `child` is 0 unless the
// wait is for the end of that one.
template <typename Look>
int await_child(pid_t child, Look look) try {
  constexpr int64_t kLongestNap = 10'000;
  // A traced child's stop is reported unasked, and is no event.
  constexpr int64_t kLongestWait = 1'000'000;
  if (const int found = look()) return found;
  Scratch scratch;
  if (child > 0) {
    scratch->fd = sys::move_above_stdio(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  }
  bool expects_event = scratch->fd >= 0;
  for (int64_t pause = 500;; pause = std::min(2 * pause, kLongestNap)) {
    int error = 0;
    if (expects_event) {
      const Deadline deadline = sched::deadline_after(kLongestWait);
      const int result = io::park_on_descriptor(scratch->fd, POLLIN, deadline);
      expects_event = result == ETIMEDOUT;
      error = settle(result, deadline);
    } else {
      error = nap(sched::kForever, pause);
    }
    if (error != 0) return fail(error);
    if (const int found = look()) return found;
  }
} catch (const std::bad_alloc&) {
  return fail(ENOMEM);
}

bool asks_only_for_end(int options) { return (options & (WSTOPPED | WCONTINUED)) == 0; }

}  // namespace

pid_t wait4(pid_t child, int* status, int options, rusage* usage) noexcept {
  const auto look = [=] { return sys::wait4(child, status, options | WNOHANG, usage); };
  if ((options & WNOHANG) != 0) return look();
  return await_child(asks_only_for_end(options) ? std::max(child, 0) : 0, look);
}

pid_t waitpid(pid_t child, int* status, int options) {
  return wait4(child, status, options, nullptr);
}

int waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  if ((options & WNOHANG) != 0 ||
      (kind == P_PIDFD && !Wait(static_cast<int>(id), POLLIN).is_blocking())) {
    return sys::waitid(kind, id, info, options);
  }
  siginfo_t unwanted;
  if (info == nullptr) info = &unwanted;
  const pid_t child = kind == P_PID && asks_only_for_end(options) ? static_cast<pid_t>(id) : 0;
  const int found = await_child(child, [=] {
    return sys::waitid(kind, id, info, options | WNOHANG) != 0 ? -1 : int{info->si_signo != 0};
  });
  return std::min(found, 0);
}

}  // namespace threadimp::hooks
