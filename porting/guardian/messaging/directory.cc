#include "porting/guardian/messaging/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "porting/guardian/protocol/name.h"

namespace guardian {

namespace {

// Null if the variable is empty, too.
const char* environment(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

std::string folder_path() {
  if (const char* chosen = environment("GUARDIAN_DIR")) return chosen;
  const char* temporary = environment("TMPDIR");
  return std::string(temporary != nullptr ? temporary : "/tmp")
      .append("/guardian-")
      .append(std::to_string(geteuid()));
}

Error error_from_errno() {
  switch (errno) {
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
    case ECONNREFUSED:
      return kNoSuchProcess;
    case EACCES:
    case EPERM:
    case ELOOP:
    case EROFS:
      return kSecurityViolation;
    case EAGAIN:  // The listener's backlog is full.
      return kTooManyMessages;
    default:
      return kNoResources;
  }
}

Error open_folder(const std::string& path, Descriptor& folder) {
  // Anyone could have made the default folder first, or a link in its place.
  const bool is_default = environment("GUARDIAN_DIR") == nullptr;
  folder = Descriptor(
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY | (is_default ? O_NOFOLLOW : 0)));
  if (!folder) return is_default && errno == ENOTDIR ? kSecurityViolation : error_from_errno();
  struct stat status{};
  const bool is_private = fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
                          (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return is_private || !is_default ? kOk : kSecurityViolation;
}

std::string lock_file(const std::string& name) { return name.substr(1).append(".lock"); }

// By way of the descriptor, since a socket's address holds only 107 bytes of path.
sockaddr_un socket_address(const Descriptor& folder, const std::string& name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder.get(),
                name.c_str() + 1);
  return address;
}

Descriptor new_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

Error OwnName::claim() {
  const char* wanted = environment("GUARDIAN_NAME");
  if (wanted == nullptr) return kOk;
  const std::optional<ProcessName> parsed = parse_process_name(wanted);
  if (!parsed || !is_claimable(*parsed)) return kBadName;
  if (listener_ && parsed->name == name_ && folder_path() == folder_path_) return kOk;
  release();
  name_ = parsed->name;
  folder_path_ = folder_path();
  const Error error = take();
  if (error != kOk) release();
  return error;
}

Error OwnName::take() {
  if (mkdir(folder_path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) return error_from_errno();
  if (const Error error = open_folder(folder_path_, folder_)) return error;
  // systemd-tmpfiles spares a locked folder.
  flock(folder_.get(), LOCK_SH | LOCK_NB);

  lock_ = Descriptor(openat(folder_.get(), lock_file(name_).c_str(),
                            O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct stat status{};
  if (!lock_ || fstat(lock_.get(), &status) != 0) return error_from_errno();
  if (status.st_uid != geteuid() || status.st_nlink != 1) return kSecurityViolation;
  // Unlike flock's, this kind of lock does not pass to a child.
  if (lockf(lock_.get(), F_TLOCK, 0) != 0) {
    return errno == EAGAIN || errno == EACCES ? kInUse : kNoResources;
  }
  set_opens_at_once(false);

  // What an earlier holder left may go, but not a file of the user's that has the same name.
  const char* entry = name_.c_str() + 1;
  if (fstatat(folder_.get(), entry, &status, AT_SYMLINK_NOFOLLOW) == 0) {
    if (!S_ISSOCK(status.st_mode)) return kInUse;
    if (unlinkat(folder_.get(), entry, 0) != 0) return error_from_errno();
  }
  listener_ = new_socket();
  const sockaddr_un address = socket_address(folder_, name_);
  // bind gives the entry the mode of the socket.
  if (!listener_ || fchmod(listener_.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    return error_from_errno();
  }
  return kOk;
}

void OwnName::release() {
  listener_.close();
  lock_.close();
  folder_.close();
}

void OwnName::set_opens_at_once(bool at_once) {
  // If this fails, an opener merely waits for the answer that it would have done without.
  if (lock_) [[maybe_unused]]
    const int result = ftruncate(lock_.get(), at_once ? 1 : 0);
}

Error NameEntry::connect(Descriptor& socket) {
  if (const Error error = open_folder(folder_path(), folder_)) return error;
  socket = new_socket();
  const sockaddr_un address = socket_address(folder_, name_);
  if (!socket ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      fcntl(socket.get(), F_SETFL, 0) != 0) {
    return error_from_errno();
  }
  return peer_is_same_user(socket) ? kOk : kSecurityViolation;
}

bool NameEntry::opens_at_once() const {
  // Not by opening it: if the name is our own, the close would drop our lock.
  struct stat status{};
  return fstatat(folder_.get(), lock_file(name_).c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         status.st_size == 1;
}

bool peer_is_same_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

}  // namespace guardian
