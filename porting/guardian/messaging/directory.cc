#include "porting/guardian/messaging/directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cinttypes>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "porting/guardian/messaging/environment.h"
#include "porting/guardian/messaging/identity.h"
#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/name.h"
#include "threadimp/poller/sys.h"

namespace guardian {

namespace {

constexpr long kLockLength = 2L * (kFrameVersion - 1);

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

// It leaves errno alone.
bool has_parent(const std::string& path) {
  const int saved_errno = errno;
  const std::size_t end = path.rfind('/', path.find_last_not_of('/'));
  const bool exists = access((path.substr(0, end + 1) + '.').c_str(), F_OK) == 0;
  errno = saved_errno;
  return exists;
}

Error open_folder(const std::string& path, Descriptor& folder) {
  // Anyone could have made the default folder first, or a link in its place.
  const bool is_default = environment("GUARDIAN_DIR") == nullptr;
  folder = Descriptor(
      open(path.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY | (is_default ? O_NOFOLLOW : 0)));
  // The folder is made when a name is first taken, but what it is in must be there.
  if (!folder && (errno == ENOENT || errno == ENOTDIR) && !has_parent(path)) return kNotFound;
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

// The zeros that pad it are part of it.
sockaddr_un unnamed_address(std::uint64_t sequence) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "guardian-%" PRIu64, sequence);
  return address;
}

// A creator and its child both do this to one socket, since either may come first.
bool listen_unnamed(const Descriptor& socket, std::uint64_t sequence) {
  const sockaddr_un address = unnamed_address(sequence);
  [[maybe_unused]] const int result =
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address));
  return listen(socket.get(), SOMAXCONN) == 0;
}

// From `start` to the end of any file.
struct flock lock_range(short type, std::uint64_t start = 0) {
  struct flock range{};
  range.l_type = type;
  range.l_start = static_cast<off_t>(start);
  return range;
}

Descriptor open_lock_file(const std::string& name, Descriptor& folder) {
  if (open_folder(folder_path(), folder) != kOk) return Descriptor();
  return Descriptor(openat(folder.get(), lock_file(name).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC));
}

ucred peer_of(const Descriptor& socket) {
  ucred peer{-1, static_cast<uid_t>(-1), 0};
  socklen_t size = sizeof(peer);
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

Descriptor new_socket() {
  return Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

const std::string& folder_path() {
  static auto& pinned = *new PinnedPath;
  if (const char* chosen = environment("GUARDIAN_DIR")) return pinned.of(chosen);
  const char* temporary = environment("TMPDIR");
  return pinned.of(std::string(temporary != nullptr ? temporary : "/tmp")
                       .append("/guardian-")
                       .append(std::to_string(geteuid())));
}

Error OwnName::claim() {
  const char* wanted = environment("GUARDIAN_NAME");
  if (wanted == nullptr) return kOk;
  const std::optional<ProcessName> parsed = parse_process_name(wanted);
  if (!parsed || !is_claimable(*parsed)) return kBadName;
  if (listener_ && parsed->name == name_ && folder_path() == folder_path_) return kOk;
  release();
  name_ = parsed->name;
  folder_path_ = folder_path();
  // Unlike flock's, this kind of lock does not pass to a child.
  const Error error = guarded(kNoResources, [&] { return take(F_SETLK); });
  if (error != kOk) release();
  refused_ = error == kInUse ? wanted : "";
  return error;
}

void OwnName::claim_if_changed() {
  const char* wanted = environment("GUARDIAN_NAME");
  if (wanted != nullptr && refused_ != wanted) claim();
}

void OwnName::disinherit() {
  // Not by unsetenv, whose lock another thread may have held at the fork.
  constexpr std::string_view kPrefix = "GUARDIAN_NAME=";
  for (char** entry = environ; lock_ && entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with(kPrefix) || !is_named(text.substr(kPrefix.size()), name_)) continue;
    while ((entry[0] = entry[1]) != nullptr) ++entry;
    break;
  }
  release();
}

void OwnName::listen_if_unnamed() {
  if (!name().empty()) return;
  if (!listener_) prepare_unnamed();
  if (!listen_unnamed(listener_, own_sequence())) release();
}

bool OwnName::prepare_unnamed() {
  name_.clear();
  listener_ = new_socket();
  return static_cast<bool>(listener_);
}

Error OwnName::take_for_child(const std::string& name) {
  name_ = name;
  folder_path_ = folder_path();
  return take(F_OFD_SETLK);  // This kind goes with the descriptor.
}

bool OwnName::hand_over(std::uint64_t sequence) const {
  if (name_.empty()) return listen_unnamed(listener_, sequence);
  const struct flock beyond = lock_range(F_UNLCK, sequence);
  return fcntl(lock_.get(), F_OFD_SETLK, &beyond) == 0;
}

void OwnName::adopt(const Birth& birth) {
  name_ = birth.name;
  folder_path_ = folder_path();
  lock_ = Descriptor(birth.lock);
  listener_ = Descriptor(birth.listener);
}

std::uint64_t OwnName::holder_of(const std::string& name) const {
  if (name == this->name()) return own_sequence();
  Descriptor folder;
  const Descriptor lock = open_lock_file(name, folder);
  struct flock held = lock_range(F_WRLCK);
  if (!lock || fcntl(lock.get(), F_OFD_GETLK, &held) != 0 || held.l_type == F_UNLCK) return 0;
  return held.l_pid < 0 ? held.l_len : sequence_of(held.l_pid);
}

void OwnName::tidy(const std::string& name) const {
  if (name == this->name()) return;
  Descriptor folder;
  const Descriptor lock = open_lock_file(name, folder);
  const struct flock whole = lock_range(F_WRLCK);
  struct stat status{};
  if (!lock || fcntl(lock.get(), F_OFD_SETLK, &whole) != 0 || fstat(lock.get(), &status) != 0 ||
      status.st_nlink == 0) {
    return;
  }
  if (fstatat(folder.get(), name.c_str() + 1, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISSOCK(status.st_mode)) {
    unlinkat(folder.get(), name.c_str() + 1, 0);
  }
  unlinkat(folder.get(), lock_file(name).c_str(), 0);
}

Error OwnName::take(int lock_command) {
  if (mkdir(folder_path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return errno == ENOENT || errno == ENOTDIR ? kNotFound : error_from_errno();
  }
  if (const Error error = open_folder(folder_path_, folder_)) return error;
  // systemd-tmpfiles spares a locked folder.
  flock(folder_.get(), LOCK_SH | LOCK_NB);

  lock_ = Descriptor(openat(folder_.get(), lock_file(name_).c_str(),
                            O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  struct stat status{};
  if (!lock_ || fstat(lock_.get(), &status) != 0) return error_from_errno();
  if (status.st_uid != geteuid() || status.st_nlink > 1) return kSecurityViolation;
  const struct flock whole = lock_range(F_WRLCK);
  if (fcntl(lock_.get(), lock_command, &whole) != 0) {
    return errno == EAGAIN || errno == EACCES ? kInUse : kNoResources;
  }
  // Another process may have been tidying it away.
  if (fstat(lock_.get(), &status) != 0 || status.st_nlink == 0) return kInUse;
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
    const int result = ftruncate(lock_.get(), kLockLength + (at_once ? 1 : 0));
}

Error NameEntry::connect(Descriptor& socket) {
  const std::string& folder = other_folder_ != nullptr ? *other_folder_ : folder_path();
  if (const Error error = name_.empty() ? kOk : open_folder(folder, folder_)) return error;
  socket = new_socket();
  const sockaddr_un address =
      name_.empty() ? unnamed_address(sequence_.value_or(0)) : socket_address(folder_, name_);
  if (!socket ||
      threadimp::sys::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address),
                              sizeof(address)) != 0 ||
      fcntl(socket.get(), F_SETFL, 0) != 0) {
    return error_from_errno();
  }
  if (!peer_is_same_user(socket)) return kSecurityViolation;
  const long length = name_.empty() ? -1 : lock_length();
  return length < 0 || length / 2 == kLockLength / 2 ? kOk : kOtherVersion;
}

bool NameEntry::opens_at_once() const { return lock_length() == kLockLength + 1; }

long NameEntry::lock_length() const {
  // Not by opening it: if the name is our own, the close would drop our lock.
  struct stat status{};
  return fstatat(folder_.get(), lock_file(name_).c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0
             ? status.st_size
             : -1;
}

std::vector<std::string> names_in_folder() {
  namespace fs = std::filesystem;
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder_path(), error), end; entry != end;
       entry.increment(error)) {
    const std::string name = '$' + entry->path().stem().string();
    const std::optional<ProcessName> parsed = parse_process_name(name);
    if (entry->path().extension() == ".lock" && parsed && parsed->name == name) {
      names.push_back(name);
    }
  }
  return names;
}

pid_t peer_pid(const Descriptor& socket) { return peer_of(socket).pid; }

bool peer_is_same_user(const Descriptor& socket) { return peer_of(socket).uid == geteuid(); }

}  // namespace guardian
