#include "porting/guardian/messaging/file_kinds.h"

#include <zsysc.h>

#include "porting/guardian/messaging/process.h"

namespace guardian {

constinit const FileKind* FileKind::first = nullptr;

Error add_file(Process& process, const std::shared_ptr<File>& file) {
  process.files.insert(file);
  const Request opening{.action = Action::kOpen, .tag = ZSYS_VAL_AWAITIOTAG_OPEN};
  const Error error = guarded(kNoResources, [&] {
    return (file->opening().options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0
               ? file->start(opening)
               : file->File::perform(opening).status.error;
  });
  if (error != kOk && !file->is_closed()) process.files.close(file->number());
  return error;
}

}  // namespace guardian
