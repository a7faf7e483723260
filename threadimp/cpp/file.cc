#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <system_error>
#include <threadimp/blocking.hpp>
#include <threadimp/file.hpp>

#include "threadimp/io/retry.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp {
namespace {

// Bounds the copies, and the time that making one takes from the other threads.
constexpr size_t kMostAtOnce = 1 << 20;

// Each call under way shares it, so that the number cannot be reused beneath a helper.
struct Opened {
  Opened() = default;
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() {
    if (close() != 0)
      sched::warn("threadimp::File", "closing has failed: %s", std::strerror(errno));
  }

  int close() { return fd < 0 ? 0 : sys::close(std::exchange(fd, -1)); }

  int fd = -1;
};

struct Outcome {
  int64_t value = -1;
  int error = 0;
};

// `call` acts as a system call does, and owns all that it uses.
template <typename Call>
Outcome on_helper(Deadline deadline, Call call) try {
  return call_blocking_for(deadline, [call = std::move(call)]() mutable {
    const int64_t value = TEMP_FAILURE_RETRY(call());
    return Outcome{value, value < 0 ? errno : 0};
  });
} catch (const std::system_error& failure) {
  return {.error = failure.code().value()};
}

// The same for a call that takes the descriptor of a file, which is null if it has been closed.
template <typename Call>
Outcome on_helper(Deadline deadline, std::shared_ptr<Opened> file, Call call) {
  if (file == nullptr) return {.error = EBADF};
  return on_helper(deadline,
                   [file = std::move(file), call = std::move(call)] { return call(file->fd); });
}

Outcome read_some(const std::shared_ptr<Opened>& file, Buffer buffer, off_t offset,
                  Deadline deadline) {
  detail::ensure_scheduler();
  // As with a socket, a thread that never has to wait yields now and then.
  if (file != nullptr && internal::begin_io("threadimp::File", -1, sched::kForever) == 0) {
    const iovec piece{buffer.data(), std::min(buffer.size(), kMostAtOnce / 8)};
    // Linux 5.9 and 5.10 may say 0 before the end, so only a helper's word is taken for that.
    if (const ssize_t count = sys::preadv2(file->fd, &piece, 1, offset, RWF_NOWAIT); count > 0) {
      return {count};
    }
  }
  const size_t size = std::min(buffer.size(), kMostAtOnce);
  const std::shared_ptr<char[]> copy(new char[size]);
  const Outcome outcome =
      on_helper(deadline, file, [=](int fd) { return pread(fd, copy.get(), size, offset); });
  if (outcome.value > 0) std::memcpy(buffer.data(), copy.get(), outcome.value);
  return outcome;
}

// `move_some` takes how much has been moved and the offset, until it gives 0.
template <typename MoveSome>
size_t move_all(size_t size, uint64_t offset, Deadline deadline, ErrorOut error, const char* call,
                MoveSome move_some) {
  size_t done = 0;
  if (!error.check(offset > uint64_t{INT64_MAX} - size ? EINVAL : 0, call)) return 0;
  while (done < size) {
    const Outcome outcome = done > 0 && deadline.time() > 0 && deadline.timeout() == 0
                                ? Outcome{.error = ETIMEDOUT}
                                : move_some(done, static_cast<off_t>(offset + done));
    if (!error.check(outcome.error, call) || outcome.value == 0) break;
    done += outcome.value;
  }
  return done;
}

}  // namespace

class File::Record {
 public:
  explicit Record(std::shared_ptr<Opened> file) : file_(std::move(file)) {}

  std::shared_ptr<Opened> get() {
    const std::lock_guard lock(mutex_);
    return file_;
  }

  std::shared_ptr<Opened> take() {
    const std::lock_guard lock(mutex_);
    return std::move(file_);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Opened> file_;
};

std::optional<File> File::open(const std::string& path, int flags, mode_t mode, Deadline deadline,
                               ErrorOut error) {
  const auto file = std::make_shared<Opened>();
  Outcome outcome{.error = EINVAL};
  if (path.find('\0') == std::string::npos && (flags & O_DIRECT) == 0) {
    outcome = on_helper(deadline,
                        [=] { return file->fd = ::open(path.c_str(), flags | O_CLOEXEC, mode); });
  }
  if (outcome.error == 0) return File(std::make_shared<Record>(file));
  error.check(outcome.error, ("cannot open " + path).c_str());
  return std::nullopt;
}

size_t File::read_all(Buffer buffer, uint64_t offset, Deadline deadline, ErrorOut error) const {
  const std::shared_ptr<Opened> file = record_->get();
  return move_all(buffer.size(), offset, deadline, error, "threadimp::File::read_all",
                  [&](size_t done, off_t place) {
                    return read_some(file, buffer.subspan(done), place, deadline);
                  });
}

size_t File::write_all(Bytes bytes, uint64_t offset, Deadline deadline, ErrorOut error) const {
  const std::shared_ptr<Opened> file = record_->get();
  const auto write_some = [&](size_t done, off_t place) {
    const Outcome outcome = on_helper(
        deadline, file, [copy = std::string(bytes.substr(done, kMostAtOnce)), place](int fd) {
          return pwrite(fd, copy.data(), copy.size(), place);
        });
    return outcome.value == 0 ? Outcome{.error = EIO} : outcome;
  };
  return move_all(bytes.size(), offset, deadline, error, "threadimp::File::write_all", write_some);
}

void File::sync(Deadline deadline, ErrorOut error) const {
  error.check(on_helper(deadline, record_->get(), [](int fd) { return fsync(fd); }).error,
              "threadimp::File::sync");
}

uint64_t File::size(Deadline deadline, ErrorOut error) const {
  const Outcome outcome = on_helper(deadline, record_->get(), [](int fd) {
    struct stat status = {};
    return fstat(fd, &status) == 0 ? status.st_size : -1;
  });
  return error.check(outcome.error, "threadimp::File::size") ? outcome.value : 0;
}

void File::close(Deadline deadline, ErrorOut error) const {
  // If calls are under way, the last of them closes it.
  const auto close_if_last = [](std::shared_ptr<Opened>& file) {
    return file.use_count() == 1 ? file->close() : 0;
  };
  const Outcome outcome = on_helper(
      deadline, [file = record_->take(), close_if_last]() mutable { return close_if_last(file); });
  error.check(outcome.error, "threadimp::File::close");
}

}  // namespace threadimp
