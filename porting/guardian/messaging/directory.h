// The folder where names live. $ECHO is two entries there:
//
//   ECHO       the socket on which its holder listens
//   ECHO.lock  a file that the holder locks, so that the kernel frees the name when it dies. It is
//              one byte long while the holder takes opens without a message.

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

  // Empty if the process has none.
  [[nodiscard]] std::string name() const { return listener_ ? name_ : std::string(); }
  [[nodiscard]] int listener() const { return listener_.get(); }

  void set_opens_at_once(bool at_once);

 private:
  Error take();

  std::string name_;
  std::string folder_path_;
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
  const std::string& name_;
  Descriptor folder_;
};

bool peer_is_same_user(const Descriptor& socket);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_DIRECTORY_H_
