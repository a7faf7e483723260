// Disk files, while only the calling thread waits. Part of <threadimp/threadimp.hpp>.
//
//   const auto log = threadimp::File::open("log", O_WRONLY | O_CREAT | O_APPEND);
//   log.write_all("started\n", 0);
//   log.sync();

#ifndef THREADIMP_FILE_HPP_
#define THREADIMP_FILE_HPP_

#include <fcntl.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <threadimp/bytes.hpp>
#include <threadimp/io.hpp>
#include <threadimp/wait.hpp>
#include <utility>

namespace threadimp {

// A handle to an open file, for any threads of any kernel threads. Its calls are made by the common
// pool of helpers, on copies, so buffers may be the locals of swapped threads.
//
// As with call_blocking, the caller leaves at once on cancellation, the deadline or Thread_Ready,
// while a system call that has begun runs on. So such a write may yet happen, even after later
// ones.
class File {
 public:
  // As open(2), with O_CLOEXEC. O_DIRECT is EINVAL.
  static File open(const std::string& path, int flags = O_RDONLY, mode_t mode = 0666,
                   Deadline deadline = {}) {
    return *open(path, flags, mode, deadline, {});
  }
  static std::optional<File> open(const std::string& path, int flags, mode_t mode,
                                  Deadline deadline, ErrorOut error);

  // A move is a copy, so no handle is ever empty.
  File(const File&) = default;
  File& operator=(const File&) = default;

  // Fills the buffer, unless the file ends first. What the kernel has cached needs no helper.
  [[nodiscard]] std::size_t read_all(Buffer buffer, std::uint64_t offset, Deadline deadline = {},
                                     ErrorOut error = {}) const;

  // With O_APPEND the bytes go to the end, whatever the offset. Returns how many are known to have
  // been written, which is fewer than all only after a failure.
  std::size_t write_all(Bytes bytes, std::uint64_t offset, Deadline deadline = {},
                        ErrorOut error = {}) const;

  // As fsync(2).
  void sync(Deadline deadline = {}, ErrorOut error = {}) const;

  [[nodiscard]] std::uint64_t size(Deadline deadline = {}, ErrorOut error = {}) const;

  // Later calls on every copy fail with EBADF, and those under way finish. Without it the last copy
  // closes the file, on its own kernel thread, which a network's file system may hold up.
  void close(Deadline deadline = {}, ErrorOut error = {}) const;

 private:
  class Record;

  explicit File(std::shared_ptr<Record> record) : record_(std::move(record)) {}

  std::shared_ptr<Record> record_;
};

}  // namespace threadimp

#endif  // THREADIMP_FILE_HPP_
