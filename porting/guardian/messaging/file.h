// An open file, its unfinished operations, and the table of file numbers.

#ifndef PORTING_GUARDIAN_MESSAGING_FILE_H_
#define PORTING_GUARDIAN_MESSAGING_FILE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "porting/guardian/messaging/events.h"
#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

// Always on the heap: a swapped thread's frames are away while it waits.
struct Operation {
  Kind kind{};  // A read of $RECEIVE is kWriteRead if a reply is to follow, or kRead.
  char* buffer = nullptr;
  std::uint32_t write_count = 0;
  std::uint32_t read_count = 0;
  std::int64_t tag = 0;
  bool is_xl = false;

  std::uint32_t id = 0;
  bool done = false;
  Status status{};
  std::uint32_t count = 0;
  std::string reply{};  // Held here until a parked thread is back to take it.
  WaitQueue waiter{};
};

struct Completion {
  Status status;
  std::uint32_t count = 0;
};

// A setting of SETMODE. The parameters are absent if they were omitted.
struct Mode {
  short function;
  std::optional<short> param1;
  std::optional<short> param2;
  bool wants_last;
  short last[2] = {};
};

class FileTable;

class File {
 public:
  using Position = std::list<Operation>::iterator;

  File(FileTable& table, short number, std::string name, int nowait_depth)
      : table_(table), number_(number), name_(std::move(name)), nowait_depth_(nowait_depth) {}
  virtual ~File() = default;

  [[nodiscard]] short number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_nowait() const { return nowait_depth_ > 0; }
  [[nodiscard]] bool is_closed() const { return closed_; }

  // Does an operation to its end, waiting as long as that takes.
  virtual Completion perform(const Operation& operation) = 0;
  virtual Status set_mode(Mode& mode);

  // ---- Nowait operations ----

  Error start(const Operation& operation);
  std::list<Operation>& operations() { return operations_; }

  // The one that AWAITIOX would complete now, or the end of the list.
  Position completable();
  Completion complete(Position operation);
  void cancel(Position operation);

  WaitQueue& waiters() { return waiters_; }

  // Cancels everything. A thread that is parked in the file keeps it alive, and gets error 16.
  void close(short tape_disposition);

  Error last_error = kOk;

 protected:
  // Says that an operation may have become completable.
  void announce();

  virtual Error admit(const Operation& operation) = 0;
  virtual void begin(Operation& operation) = 0;
  virtual bool is_finished(const Operation& operation) = 0;
  virtual Completion finish(Operation& operation) = 0;
  virtual void abandon(Operation& operation) = 0;
  virtual void shut(short tape_disposition) = 0;

  FileTable& table_;
  std::list<Operation> operations_;  // Oldest first.

 private:
  void drop(Position operation);

  const short number_;
  const std::string name_;
  const int nowait_depth_;
  short completion_order_ = 0;
  bool closed_ = false;
  WaitQueue waiters_;
};

class FileTable {
 public:
  // Null if it is not open.
  [[nodiscard]] std::shared_ptr<File> find(long long number) const;

  // The lowest free number from 1, or -1.
  [[nodiscard]] short free_number() const;
  void insert(const std::shared_ptr<File>& file);
  void close(short number, short tape_disposition = 0);
  void close_all();

  // Of all files' nowait operations; only $RECEIVE can have an XL one.
  [[nodiscard]] bool any_outstanding(bool with_xl) const;

  // A file with an operation to complete, or null. Files take turns, and idle ones cost nothing.
  File* next_ready(bool with_xl);

  WaitQueue& waiters() { return waiters_; }

 private:
  friend File;

  struct Slot {
    std::shared_ptr<File> file;
    bool is_candidate = false;
  };

  std::vector<Slot> slots_{1};
  std::set<short> vacant_;
  std::list<short> candidates_;  // Every file that is ready, and some that no longer are.
  std::size_t outstanding_ = 0;
  WaitQueue waiters_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_FILE_H_
