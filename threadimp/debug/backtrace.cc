#include "threadimp/debug/backtrace.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <utility>

#include "threadimp/debug/symbols.h"
#include "threadimp/debug/unwind.h"
#include "threadimp/internal/scheduler.h"

namespace threadimp::debug {
namespace {

// A reader that has gone is an error to return, and no reason to end the program.
ssize_t write_without_sigpipe(int fd, std::string_view text) {
  sigset_t sigpipe;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, &sigpipe, &mask);
  sigset_t pending;
  const bool was_pending = sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
  const ssize_t written = write(fd, text.data(), text.size());
  const int error = errno;
  // A write that the reader cuts short raises it too.
  if (!was_pending && std::cmp_less(written, text.size())) {
    const timespec at_once{};
    TEMP_FAILURE_RETRY(sigtimedwait(&sigpipe, nullptr, &at_once));
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  errno = error;
  return written;
}

int write_frames(int fd, Frames frames, Names names) {
  FrameText text;
  int error = 0;
  list_frames(
      frames, [&](uintptr_t frame) { return describe_frame(frame, names, text); },
      [&](std::string_view piece) {
        if (error == 0) error = write_text(fd, piece);
      });
  return error;
}

}  // namespace

int write_text(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write_without_sigpipe(fd, text);
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int write_backtrace(int fd, const ucontext_t& context) {
  std::array<uintptr_t, kReportedFrames> room;
  const Frames frames = unwind_interrupted(context, room);
  return write_frames(fd, frames,
                      may_be_in_allocator(frames) ? Names::kMangled : Names::kDemangled);
}

[[gnu::noinline]] int write_backtrace(int fd, const ThreadImp* thread) {
  std::array<uintptr_t, kReportedFrames> room;
  Frames frames;
  if (thread == internal::scheduler(__func__).current) {
    frames = unwind_caller(__builtin_return_address(0), room);
  } else if (!internal::has_ended(thread)) {
    frames = ParkedStack(thread).unwind(room);
  }
  return write_frames(fd, frames, Names::kDemangled);
}

}  // namespace threadimp::debug
