// Starts a program so that its creator's SIGCHLD, wait and children are none the wiser.
//
// Linux tells a parent of every child that has called exec. So the program's parent is a keeper: a
// process that shares the creator's memory, runs no program, and ends with no signal, which hides
// it from wait. It reaps the program at once, and reports on a socket, the channel:
//
//   keeper   kStarted, or kFailed; then, once the creator has sent it a byte, kEnded
//   program  kFailed if exec fails, before kStarted; kStopping as it stops
//
// The keeper ends when the creator shuts the channel, or dies.

#ifndef PORTING_GUARDIAN_PROCESSES_KEEPER_H_
#define PORTING_GUARDIAN_PROCESSES_KEEPER_H_

#include <sys/socket.h>
#include <sys/types.h>
#include <zsysc.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "porting/guardian/messaging/descriptor.h"

namespace guardian {

constexpr int kMaxTerminationText = 80;

// What a process says of itself as it stops.
struct Stop {
  short abends;
  short completion_code;
  short termination_info;
  zsys_ddl_ssid_def subsystem;
  short text_length;
  char text[kMaxTerminationText];
};

struct Report {
  enum Kind : int { kStarted = 1, kFailed, kStopping, kEnded, kLost };

  Kind kind;
  int number;  // The process id, the errno value, nothing, or the status from wait.
  std::int64_t cpu_microseconds;
  std::uint64_t stopper;  // The sequence number of the process that stopped it, or 0.
  uid_t stopper_user;
  Stop stop;
};

struct Program {
  const char* path;
  char* const* arguments;
  char* const* environment;        // Starts with Birth::variable, in which the process ids are set.
  Descriptor channel;              // The keeper's and the program's end.
  std::array<int, 2> handed_over;  // More descriptors for the program, or -1.
  bool dies_with_creator;
  int folder;  // These are descriptors above 2, or -1 for the creator's own.
  std::array<int, 3> standard_files;
};

class Keeper {
 public:
  explicit Keeper(Descriptor channel) : channel_(std::move(channel)) {}
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  // Waits for the keeper to end, so the program must have ended, or be about to.
  ~Keeper();

  // The program's process id, or an errno value negated. The id stays the program's until `watch`.
  pid_t start(Program program);
  void watch() const;

  [[nodiscard]] int channel() const { return channel_.get(); }

  // Takes what has come on the channel. Nothing until the program has ended; then kEnded, or
  // kLost if the keeper was killed and the end is unknown.
  std::optional<Report> poll() { return receive(MSG_DONTWAIT); }

  // What the program said as it stopped, if it did.
  [[nodiscard]] const std::optional<Stop>& last_words() const { return last_words_; }

  // Called by any process just before it kills a keeper's program, so that the report names it.
  static void announce_stop(pid_t keeper, std::uint64_t stopper, bool abends);

 private:
  std::optional<Report> receive(int flags);

  Descriptor channel_;
  std::unique_ptr<char[]> stack_;
  pid_t pid_ = -1;
  std::optional<Stop> last_words_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_KEEPER_H_
