// The folder where names live. $ECHO is two entries there:
//
//   ECHO       the socket on which its holder listens
//   ECHO.lock  a file that the holder locks, so that the kernel frees the name when it dies. Its
//              length is twice the holder's frame version, less 2; and one more while the holder
//              takes opens without a message.

#ifndef PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_
#define PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_

#include <string>

#include "porting/guardian/messaging/descriptor.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

// This process's hold on the name in GUARDIAN_NAME.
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

 private:
  Error take();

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
  explicit NameEntry(const std::string& name) : name_(name) {}

  Error connect(Descriptor& socket);

  // Whether the holder suppresses open messages. Valid after connect.
  [[nodiscard]] bool opens_at_once() const;

 private:
  // -1 if there is none.
  [[nodiscard]] long lock_length() const;

  const std::string& name_;
  Descriptor folder_;
};

// The folder, as a full path.
const std::string& folder_path();

bool peer_is_same_user(const Descriptor& socket);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_
