#include "porting/guardian/devices/lines.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

#include "threadimp/poller/sys.h"

namespace guardian {

namespace sys = threadimp::sys;

namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

Error error_from_errno() {
  if (errno == EAGAIN || errno == EINTR) return kTimedOut;
  return errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? kNoDiskSpace : kDeviceDown;
}

}  // namespace

Error LineReader::fill() {
  char block[256];
  text_.reserve(text_.size() + sizeof(block));
  if (sys::poll_now(fd_, POLLIN) == 0) return kTimedOut;
  // What cannot be put back is taken a byte at a time.
  const bool can_seek = lseek(fd_, 0, SEEK_CUR) >= 0 && isatty(fd_) == 0;
  int reads = 1;
  if (!can_seek) ioctl(fd_, FIONREAD, &reads);
  for (reads = std::clamp<int>(reads, 1, sizeof(block)); reads > 0; --reads) {
    const ssize_t size = sys::read(fd_, block, can_seek ? sizeof(block) : 1);
    if (size <= 0) return size == 0 ? kEndOfFile : error_from_errno();
    const std::ptrdiff_t used = std::min(std::find(block, block + size, '\n') - block + 1, size);
    if (used < size) lseek(fd_, used - size, SEEK_CUR);
    text_.append(block, used);
    if (text_.back() == '\n') break;
  }
  return kOk;
}

std::optional<Status> LineReader::read(Operation& operation) {
  for (Error error = kOk;; error = fill()) {
    if (is_first_line_ && text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
    // A line that just fits does not leave an empty one behind.
    if (was_cut_ && (text_ == "\n" || text_ == "\r\n")) {
      text_.clear();
      was_cut_ = false;
    }
    std::string_view line = text_;
    const bool is_whole = line.ends_with('\n');
    if (is_whole) line.remove_suffix(1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    const bool is_full = !line.empty() && line.size() >= operation.read_count;
    if (is_whole || is_full || (error == kEndOfFile && !line.empty())) {
      operation.input = Bytes(line.substr(0, operation.read_count));
      was_cut_ = line.size() > operation.read_count || (is_full && !is_whole);
      text_.erase(0, was_cut_ ? operation.input.size() : text_.size());
      is_first_line_ = false;
      return kOk;
    }
    if (error != kOk) return error == kTimedOut ? std::nullopt : std::optional<Status>(error);
  }
}

Error write_line(int fd, std::string_view before, std::string_view text, std::string_view after) {
  // In one piece, so that the lines of several processes do not mix.
  const std::string line = std::string(before).append(text).append(after);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t size = sys::write(fd, rest.data(), rest.size());
    if (size >= 0) {
      rest.remove_prefix(size);
    } else if (const Error error = error_from_errno(); error != kTimedOut) {
      return error;
    } else {
      pollfd room{fd, POLLOUT, 0};
      sys::poll(&room, 1, -1);
    }
  }
  return kOk;
}

std::optional<std::string> forms_control(int parameter) {
  constexpr int kSkipNoLines = 16;
  if (parameter < 0 || parameter > 79) return std::nullopt;
  if (parameter < kSkipNoLines) return parameter == 0 ? "\f" : "\v";
  return std::string(parameter - kSkipNoLines, '\n');
}

}  // namespace guardian
