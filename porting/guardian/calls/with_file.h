
#ifndef PORTING_GUARDIAN_CALLS_WITH_FILE_H_
#define PORTING_GUARDIAN_CALLS_WITH_FILE_H_

#include <memory>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

// Runs `action` on an open file, and keeps its status for FILE_GETINFO_.
template <class Action>
Status with_file(Process& process, Guardian_Value filenum, Action action) {
  if (!given(filenum)) return process.last_error = kMissingParameter;
  const std::shared_ptr<File> file = process.files.find(filenum.value);
  if (!file) return process.last_error = kNotOpen;
  const Status status = action(*file);
  (file->is_closed() ? process.last_error : file->last_error) = status.error;
  return status;
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_CALLS_WITH_FILE_H_
