#include "porting/guardian/messaging/file.h"

#include <climits>

namespace guardian {

Status File::set_mode(Mode& mode) {
  if (mode.function != 30) return kNotAllowed;
  const short order = mode.param1.value_or(completion_order_);
  if (order != 0 && order != 1 && order != 3) return kBadValue;
  mode.last[0] = std::exchange(completion_order_, order);
  return kOk;
}

Error File::start(const Operation& operation) {
  if (const Error error = admit(operation)) return error;
  if (std::ssize(operations_) >= nowait_depth_) return kTooManyOperations;
  ++table_.outstanding_;
  begin(operations_.emplace_back(operation));
  if (is_finished(operations_.back())) announce();
  return kOk;
}

File::Position File::completable() {
  if (!is_nowait()) return operations_.end();
  auto operation = operations_.begin();
  for (; operation != operations_.end() && !is_finished(*operation); ++operation) {
    if (completion_order_ == 0) return operations_.end();
  }
  return operation;
}

Completion File::complete(Position operation) {
  const Completion completion = finish(*operation);
  drop(operation);
  auto& candidates = table_.candidates_;
  if (!candidates.empty() && candidates.front() == number_) {
    candidates.splice(candidates.end(), candidates, candidates.begin());
  }
  return completion;
}

void File::cancel(Position operation) {
  abandon(*operation);
  drop(operation);
}

void File::drop(Position operation) {
  operations_.erase(operation);
  --table_.outstanding_;
  // The next may have been held back, and other waiters may have nothing left to wait for.
  announce();
}

void File::close(short tape_disposition) {
  closed_ = true;
  shut(tape_disposition);
  if (is_nowait()) {
    table_.outstanding_ -= operations_.size();
    operations_.clear();
  }
  wake_all(waiters_);
  wake_all(table_.waiters_);
}

void File::announce() {
  if (!is_nowait()) return wake_one(waiters_);
  if (!std::exchange(table_.slots_[number_].is_candidate, true)) {
    table_.candidates_.push_back(number_);
  }
  wake_all(waiters_);
  wake_all(table_.waiters_);
}

std::shared_ptr<File> FileTable::find(long long number) const {
  return number >= 0 && number < std::ssize(slots_) ? slots_[number].file : nullptr;
}

short FileTable::free_number() const {
  if (!vacant_.empty()) return *vacant_.begin();
  return static_cast<short>(slots_.size() <= SHRT_MAX ? std::ssize(slots_) : -1);
}

void FileTable::insert(const std::shared_ptr<File>& file) {
  if (file->number() == std::ssize(slots_)) slots_.emplace_back();
  vacant_.erase(file->number());
  slots_[file->number()].file = file;
}

void FileTable::close(short number, short tape_disposition) {
  std::exchange(slots_[number].file, nullptr)->close(tape_disposition);
  if (number != 0) vacant_.insert(number);
}

void FileTable::close_all() {
  for (const Slot& slot : slots_) {
    if (slot.file) close(slot.file->number());
  }
}

bool FileTable::any_outstanding(bool with_xl) const {
  File* receive = slots_[0].file.get();
  const bool skip_one = !with_xl && receive != nullptr && !receive->operations().empty() &&
                        receive->operations().front().is_xl;
  return outstanding_ > (skip_one ? 1U : 0U);
}

File* FileTable::next_ready(bool with_xl) {
  for (auto candidate = candidates_.begin(); candidate != candidates_.end();) {
    Slot& slot = slots_[*candidate];
    if (!slot.file || slot.file->completable() == slot.file->operations().end()) {
      slot.is_candidate = false;
      candidate = candidates_.erase(candidate);
    } else if (with_xl || !slot.file->completable()->is_xl) {
      return slot.file.get();
    } else {
      ++candidate;
    }
  }
  return nullptr;
}

}  // namespace guardian
