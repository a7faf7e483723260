// For benchmarks that run a server on one processor and its load on another.

#ifndef TESTS_BENCH_SERVER_PROCESS_H_
#define TESTS_BENCH_SERVER_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <string>

namespace bench {

// Unless the condition holds, says that `what` failed and exits. A forked child must not unwind.
void require(bool condition, const char* what);

// Binds the caller to the first or the last processor that the benchmark started with.
void pin(bool first);

// Throws if the hard limit is too low.
void allow_connections(int count);

// Runs a shell command, and throws if it fails.
std::string output_of(const std::string& command);

// A child on the first processor, which is killed with this object.
class ServerProcess {
 public:
  explicit ServerProcess(const std::function<void()>& serve);
  ServerProcess(const ServerProcess&) = delete;
  ~ServerProcess();

  // User and system.
  [[nodiscard]] double processor_microseconds() const;

  // Resident, and not backed by a file.
  [[nodiscard]] double anonymous_bytes() const;

 private:
  pid_t pid_;
};

}  // namespace bench

#endif  // TESTS_BENCH_SERVER_PROCESS_H_
