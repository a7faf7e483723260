// IN and OUT, where they are disk files.

#ifndef PORTING_GUARDIAN_PROCESSES_STANDARD_FILES_H_
#define PORTING_GUARDIAN_PROCESSES_STANDARD_FILES_H_

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/descriptor.h"

namespace guardian {

// Opens a file to be descriptor 0 or 1. OUT is made if need be, and is added to. Sets errno.
inline Descriptor open_standard_file(int fd, const DiskName& name) {
  const std::filesystem::path path = path_of(name);
  if (fd == STDIN_FILENO) return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::error_code left_to_open;
  std::filesystem::create_directories(path.parent_path(), left_to_open);
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_STANDARD_FILES_H_
