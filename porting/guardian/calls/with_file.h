#ifndef PORTING_GUARDIAN_CALLS_WITH_FILE_H_
#define PORTING_GUARDIAN_CALLS_WITH_FILE_H_

#include <algorithm>
#include <memory>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/data_segment.h"
#include "porting/guardian/messaging/file_kinds.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

// Runs `action` on an open file, and keeps its status for FILE_GETINFO_.
template <class Action>
Status with_file(Process& process, Guardian_Value filenum, Action action) {
  if (!given(filenum)) return process.callers.note(kMissingParameter);
  const std::shared_ptr<File> file = process.files.find(filenum.value);
  if (!file) return process.callers.note(kNotOpen);
  const Status status = guarded(kNoResources, [&]() -> Status { return action(*file); });
  if (file->is_closed()) {
    process.callers.note(status.error);
  } else {
    process.callers.note(*file, status.error);
  }
  return status;
}

// The same for a call that starts an operation on a nowait file, and else performs it. `describe`
// fills in a Request for the file, or gives an error. `count` gets that of a waited operation.
template <class Describe>
Status with_request(Process& process, Guardian_Value filenum, Result count, Describe describe) {
  File* started = nullptr;
  const Status status = with_file(process, filenum, [&](File& file) -> Status {
    Request request;
    if (const Error error = describe(file, request)) return error;
    if (!file.is_nowait()) {
      const Completion completion = file.perform(request);
      count.set(completion.count);
      return completion.status;
    }
    if (is_swapped(request.buffer, std::max(request.read_count, request.write_count)))
      return kOutOfBounds;
    const Error error = file.start(request);
    if (error == kOk) started = &file;
    return error;
  });
  if (started != nullptr) process.callers.note_started(*started);
  return status;
}

// FILE_OPEN_, once its arguments are read. On success `opening` has the file's number.
Error open_file(Process& process, std::string_view name, Opening& opening);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_CALLS_WITH_FILE_H_
