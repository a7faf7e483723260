#include "porting/pathway/monitor/link.h"

namespace pathway {

using namespace guardian;

Link::~Link() {
  if (file_) process_.files.close(file_->number());
}

Error Link::open() {
  Opening opening{.nowait_depth = 1, .filenum = process_.files.free_number()};
  if (opening.filenum < 0) return kNoResources;
  const Error error = ProcessFile::open(process_, server_->descriptor, opening).value_or(kBadName);
  if (error != kOk) return error;
  file_ = std::static_pointer_cast<ProcessFile>(process_.files.find(opening.filenum));
  return kOk;
}

Link::Reply Link::exchange(const Request& request, Time deadline) {
  if (const Error error = guarded(kNoResources, [&] { return file_->start(request); })) {
    return {{error}, false};
  }
  ++server_->requests;
  const auto operation = file_->operations().begin();
  const Error error =
      process_.events.wait(&file_->waiters(), deadline, [&] { return operation->done; });
  if (error != kOk) {
    file_->cancel(operation);
    return {{error}, false};
  }
  const Completion completion = file_->complete(operation);
  return {completion, completion.status.error != kPathDown || is_connected()};
}

}  // namespace pathway
