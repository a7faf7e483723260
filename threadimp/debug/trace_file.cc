#include "threadimp/debug/trace_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "gthread/internal/fault.h"
#include "threadimp/poller/sys.h"

namespace threadimp::debug {
namespace {

using gthread::internal::fault;
using gthread::internal::warn;

constexpr std::string_view kClosing = "\n]}\n";

off_t limit_from_environment() {
  constexpr off_t kDefaultMebibytes = 64;
  constexpr off_t kMostMebibytes = 65'536;
  const char* setting = secure_getenv("GTHREAD_TRACE_LIMIT");
  if (setting == nullptr || *setting == '\0') return kDefaultMebibytes << 20;
  const char* end = setting + std::strlen(setting);
  off_t mebibytes = 0;
  if (std::from_chars(setting, end, mebibytes).ptr != end || mebibytes < 1 ||
      mebibytes > kMostMebibytes) {
    fault("GTHREAD_TRACE_LIMIT", "unknown value \"%.100s\"; use a number of MiB from 1 to 65536",
          setting);
  }
  return mebibytes << 20;
}

// Without O_NONBLOCK a FIFO would hang here, and not be refused.
int open_for_writing(const std::string& path) {
  return sys::move_above_stdio(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
}

}  // namespace

TraceFile* TraceFile::of_process() {
  static TraceFile* const file = from_environment();
  return file;
}

TraceFile* TraceFile::from_environment() {
  const off_t limit = limit_from_environment();
  const char* path = secure_getenv("GTHREAD_TRACE");
  if (path == nullptr || *path == '\0') return nullptr;
  // A child may have changed its directory by the time it makes a file of its own.
  std::error_code ignored;
  auto* file = new TraceFile(std::filesystem::absolute(path, ignored), limit);
  if (const int error = file->open()) {
    fault("GTHREAD_TRACE", "cannot write \"%.300s\": %s", path, std::strerror(error));
  }
  pthread_atfork([] { of_process()->mutex_.lock(); }, [] { of_process()->mutex_.unlock(); },
                 [] { of_process()->leave_to_parent(); });
  return file;
}

// The lock tells a program that this one starts, with the same environment, to use another file.
int TraceFile::open() {
  if (!is_forked_) fd_ = open_for_writing(path_);
  if (is_forked_ || (fd_ >= 0 && flock(fd_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) {
    if (fd_ >= 0) sys::close(fd_);
    fd_ = open_for_writing(path_ + '.' + std::to_string(getpid()));
  }
  if (fd_ < 0 || ftruncate(fd_, 0) != 0) return errno;
  end_ = 0;
  return write(R"({"displayTimeUnit":"ns","traceEvents":[)"
               "\n"
               R"({"ph":"M","name":"process_name","pid":)" +
               std::to_string(getpid()) + R"(,"args":{"name":"nonstop-gthread"}})");
}

int TraceFile::write(std::string_view events) {
  const std::array parts{iovec{const_cast<char*>(events.data()), events.size()},
                         iovec{const_cast<char*>(kClosing.data()), kClosing.size()}};
  const ssize_t written = TEMP_FAILURE_RETRY(pwritev(fd_, parts.data(), parts.size(), end_));
  if (std::cmp_equal(written, events.size() + kClosing.size())) {
    end_ += static_cast<off_t>(events.size());
    return 0;
  }
  const int error = written < 0 ? errno : ENOSPC;
  // What was there before fitted.
  if (written > 0 && ftruncate(fd_, end_) == 0) {
    [[maybe_unused]] const ssize_t closed = pwrite(fd_, kClosing.data(), kClosing.size(), end_);
  }
  return error;
}

bool TraceFile::append(std::string_view events) {
  const std::lock_guard lock(mutex_);
  if (is_finished_) return false;
  int error = fd_ < 0 ? open() : 0;
  const bool fits = std::cmp_less_equal(end_ + events.size() + kClosing.size(), limit_);
  if (error == 0 && fits) error = write(events);
  if (error != 0) {
    warn("GTHREAD_TRACE", "the trace ends here: %s", std::strerror(error));
  } else if (!fits) {
    warn("GTHREAD_TRACE", "the trace ends here, at its limit; GTHREAD_TRACE_LIMIT raises it");
  }
  is_finished_ = error != 0 || !fits;
  return !is_finished_;
}

void TraceFile::leave_to_parent() {
  if (fd_ >= 0) sys::close(std::exchange(fd_, -1));
  is_forked_ = true;
  mutex_.unlock();
}

}  // namespace threadimp::debug
