#include "threadimp/debug/backtrace.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "threadimp/debug/symbols.h"
#include "threadimp/debug/unwind.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {
namespace {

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
    const ssize_t written = sys::write_without_sigpipe(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      sys::poll(&room, 1, -1);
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
