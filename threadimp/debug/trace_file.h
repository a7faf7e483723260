// The file that GTHREAD_TRACE names, which all the schedulers of a process share.

#ifndef THREADIMP_DEBUG_TRACE_FILE_H_
#define THREADIMP_DEBUG_TRACE_FILE_H_

#include <sys/types.h>

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace threadimp::debug {

// It is a whole JSON document after every write, so it can be read however the process ends.
class TraceFile {
 public:
  // Null if no trace was asked for. Faults on a bad setting, or if the file cannot be made.
  static TraceFile* of_process();

  // Each event begins with ",\n". False once the file is full, or cannot be written.
  bool append(std::string_view events);

 private:
  TraceFile(std::string path, off_t limit) : path_(std::move(path)), limit_(limit) {}

  static TraceFile* from_environment();
  int open();
  int write(std::string_view events);
  void leave_to_parent();

  std::mutex mutex_;
  std::string path_;
  off_t limit_;
  bool is_forked_ = false;
  bool is_finished_ = false;
  int fd_ = -1;
  off_t end_ = 0;  // Of the last event.
};

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_TRACE_FILE_H_
