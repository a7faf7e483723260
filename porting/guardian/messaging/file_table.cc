#include "porting/guardian/messaging/file_table.h"

#include <algorithm>
#include <climits>
#include <functional>

namespace guardian {

short FileTable::free_number() const {
  if (!vacant_.empty()) return vacant_.front();
  const std::ptrdiff_t next = std::max<std::ptrdiff_t>(std::ssize(slots_), 1);
  return static_cast<short>(next <= SHRT_MAX ? next : -1);
}

void FileTable::insert(const std::shared_ptr<File>& file) {
  const short number = file->number();
  if (number != 0 && !vacant_.empty()) {
    std::ranges::pop_heap(vacant_, std::greater());
    vacant_.pop_back();
  }
  while (number >= std::ssize(slots_)) {
    if (vacant_.capacity() <= slots_.size()) vacant_.reserve((2 * slots_.size()) + 1);
    std::list<short> place = {static_cast<short>(slots_.size())};
    slots_.push_back({nullptr, place.begin()});
    idle_.splice(idle_.end(), place);
  }
  slots_[number].file = file;
}

void FileTable::close(short number, short tape_disposition) {
  std::exchange(slots_[number].file, nullptr)->close(tape_disposition);
  if (number == 0) return;
  vacant_.push_back(number);
  std::ranges::push_heap(vacant_, std::greater());
}

void FileTable::close_all() {
  for (const Slot& slot : slots_) {
    if (slot.file) close(slot.file->number());
  }
}

void FileTable::count(const Operation& operation, int change) {
  outstanding_ += change;
  if (operation.is_xl) outstanding_xl_ += change;
}

void FileTable::add_candidate(short number) {
  Slot& slot = slots_[number];
  if (!std::exchange(slot.is_candidate, true)) {
    candidates_.splice(candidates_.end(), idle_, slot.place);
  }
}

void FileTable::end_turn(short number) {
  if (!candidates_.empty() && candidates_.front() == number) {
    candidates_.splice(candidates_.end(), candidates_, candidates_.begin());
  }
}

File* FileTable::next_ready(bool with_xl) {
  for (auto candidate = candidates_.begin(); candidate != candidates_.end();) {
    Slot& slot = slots_[*candidate++];
    if (!slot.file || slot.file->completable() == slot.file->operations().end()) {
      slot.is_candidate = false;
      idle_.splice(idle_.end(), candidates_, slot.place);
    } else if (with_xl || !slot.file->completable()->is_xl) {
      return slot.file.get();
    }
  }
  return nullptr;
}

}  // namespace guardian
