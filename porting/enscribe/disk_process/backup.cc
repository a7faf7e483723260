#include "porting/enscribe/disk_process/backup.h"

#include <fcntl.h>
#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "porting/enscribe/protocol/messages.h"
#include "porting/guardian/messaging/descriptor.h"

namespace enscribe::disk {

namespace {

void check(bool succeeded, int error) {
  if (succeeded) return;
  throw StoreFailure(error_of_errno(error),
                     std::string("cannot back up: ").append(std::strerror(error)));
}

void sync(const guardian::Descriptor& file) {
  const auto call = [](const void* fd, void* result) {
    *static_cast<int*>(result) = fsync(*static_cast<const int*>(fd)) == 0 ? 0 : errno;
  };
  const int fd = file.get();
  int error = 0;
  const int refusal = Thread_Await_Blocking(call, &fd, sizeof(fd), &error, sizeof(error));
  check(refusal == 0, refusal);
  check(error == 0, error);
}

}  // namespace

void back_up(Store& store, const std::string& folder) {
  const guardian::Descriptor place(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!place) check(false, errno);
  // By way of the descriptor, since SQLite takes only short paths.
  const std::string path =
      std::string("/proc/self/fd/").append(std::to_string(place.get())).append("/") + kStoreFile;
  for (const std::string& taken : {path, path + "-wal"}) {
    check(access(taken.c_str(), F_OK) != 0, EEXIST);
  }
  std::string scratch = path + ".XXXXXX";
  const guardian::Descriptor file(mkostemp(scratch.data(), O_CLOEXEC));
  if (!file) check(false, errno);
  try {
    store.copy_to(scratch, [] { Thread_Sleep(1); });
    sync(file);
    if (renameat2(AT_FDCWD, scratch.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) != 0 &&
        (errno != EINVAL || rename(scratch.c_str(), path.c_str()) != 0)) {
      check(false, errno);
    }
  } catch (const StoreFailure&) {
    unlink(scratch.c_str());
    throw;
  }
  sync(place);
  sync_folders_above(folder);
}

}  // namespace enscribe::disk
