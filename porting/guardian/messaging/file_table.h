// The open files by number, and which of them have operations to complete.

#ifndef PORTING_GUARDIAN_MESSAGING_FILE_TABLE_H_
#define PORTING_GUARDIAN_MESSAGING_FILE_TABLE_H_

#include <cstddef>
#include <list>
#include <memory>
#include <vector>

#include "porting/guardian/messaging/file.h"

namespace guardian {

// Only insert allocates, so a file can complete and close when memory has run out.
class FileTable {
 public:
  // Null if it is not open.
  [[nodiscard]] std::shared_ptr<File> find(long long number) const {
    return number >= 0 && number < std::ssize(slots_) ? slots_[number].file : nullptr;
  }

  // The lowest free number from 1, or -1.
  [[nodiscard]] short free_number() const;

  // The file's number is that one, or 0.
  void insert(const std::shared_ptr<File>& file);
  void close(short number, short tape_disposition = 0);
  void close_all();

  // Of all files' nowait operations.
  [[nodiscard]] bool any_outstanding(bool with_xl) const {
    return outstanding_ > (with_xl ? 0 : outstanding_xl_);
  }

  // A file with an operation to complete, or null. Files take turns, and idle ones cost nothing.
  File* next_ready(bool with_xl);

  WaitQueue& waiters() { return waiters_; }

  // ---- For File ----

  void count(const Operation& operation, int change);
  void add_candidate(short number);
  void end_turn(short number);

 private:
  struct Slot {
    std::shared_ptr<File> file;
    std::list<short>::iterator place;  // In candidates_ or in idle_.
    bool is_candidate = false;
  };

  std::vector<Slot> slots_;
  std::vector<short> vacant_;    // A heap, with the lowest first.
  std::list<short> candidates_;  // Every file that is ready, and some that no longer are.
  std::list<short> idle_;
  std::ptrdiff_t outstanding_ = 0;
  std::ptrdiff_t outstanding_xl_ = 0;
  WaitQueue waiters_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_FILE_TABLE_H_
