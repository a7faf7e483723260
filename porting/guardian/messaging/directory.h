// The folder where names live. $ECHO is two entries there:
//
//   ECHO       the socket on which its holder listens
//   ECHO.lock  a file that the holder locks, so that the kernel frees the name when it dies. Its
//              length is twice the holder's frame version, less 2; and one more while the holder
//              takes opens without a message. A lock that a creator took for its child ends at the
//              byte whose number is the child's sequence number.
//
// An unnamed process listens on an abstract socket, whose address has its sequence number.

#ifndef PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_
#define PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/protocol/name.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

// This process's hold on its name, which is from GUARDIAN_NAME or from its creator.
class OwnName {
 public:
  // Takes the name, unless it is held already or the environment has none.
  Error claim();
  void release();

  // The same, but it does not try again for a name that it was refused. That may be a parent's,
  // whose successor will want it.
  void claim_if_changed();

  // In the child of a fork. It takes the parent's name out of the environment, too.
  void disinherit();

  // Empty if the process has none.
  [[nodiscard]] std::string name() const { return listener_ ? name_ : std::string(); }
  [[nodiscard]] int listener() const { return listener_.get(); }

  void set_opens_at_once(bool at_once);

  // Lets others open a process that has no name. If that fails, it has no listener.
  void listen_if_unnamed();

  // ---- A creator takes one of these for its child, who adopts it ----

  Error take_for_child(const std::string& name);
  bool prepare_unnamed();
  [[nodiscard]] int lock() const { return lock_.get(); }
  [[nodiscard]] bool hand_over(std::uint64_t sequence) const;
  void adopt(const Birth& birth);

  // ---- Any name. They are here because closing our own lock file would drop our lock. ----

  // The sequence number of the process that has the name, or 0.
  [[nodiscard]] std::uint64_t holder_of(const std::string& name) const;

  // Removes the entries of a name that no one has.
  void tidy(const std::string& name) const;

 private:
  Error take(int lock_command);

  std::string name_;
  std::string folder_path_;
  std::string refused_;
  Descriptor folder_;
  Descriptor lock_;
  Descriptor listener_;
};

// A way to another process's name.
class NameEntry {
 public:
  // The name is in the usual folder, unless another is given.
  explicit NameEntry(const ProcessName& name, const std::string* folder = nullptr)
      : name_(name.name), sequence_(name.sequence), other_folder_(folder) {}

  Error connect(Descriptor& socket);

  // Whether the holder suppresses open messages. Valid after connect.
  [[nodiscard]] bool opens_at_once() const;

 private:
  // -1 if there is none.
  [[nodiscard]] long lock_length() const;

  const std::string& name_;
  std::optional<std::uint64_t> sequence_;
  const std::string* other_folder_;
  Descriptor folder_;
};

// The folder, as a full path.
const std::string& folder_path();

// Every name that has an entry, whether or not a process has it now.
std::vector<std::string> names_in_folder();

// -1 if it is unknown.
pid_t peer_pid(const Descriptor& socket);
bool peer_is_same_user(const Descriptor& socket);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_
