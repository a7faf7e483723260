// What every kind of file has in common: waited and nowait operations, and their cancellation.
//
// A kind overrides admit and begin, and calls settle when an operation is over, there and then or
// in a later pass of the events. file_kinds.h gives it names.

#ifndef PORTING_GUARDIAN_MESSAGING_FILE_H_
#define PORTING_GUARDIAN_MESSAGING_FILE_H_

#include <cstdint>
#include <list>
#include <optional>
#include <string>

#include "porting/guardian/messaging/operation.h"

namespace guardian {

struct Process;

// The arguments of FILE_OPEN_.
struct Opening {
  short access = 0;
  short exclusion = 0;
  short nowait_depth = 0;
  short depth = 0;  // The sync depth, or $RECEIVE's receive depth.
  short options = 0;
  std::int32_t elections = 0;
  short filenum = -1;   // The number that the file is to have.
  Error warning = kOk;  // Of an open that stands nonetheless.
};

// A setting of SETMODE. The parameters are absent if they were omitted.
struct Mode {
  short function;
  std::optional<short> param1;
  std::optional<short> param2;
  bool wants_last;
  short last[2] = {};
};

enum class Device : short { kProcess = 0, kLog = 1, kReceive = 2, kDisk = 3, kTerminal = 6 };

struct FileType {
  Device device = Device::kProcess;
  short subtype = 0;
  short structure = -1;  // These two are of disk files.
  short code = -1;
};

// What FILEINFO tells of a disk file.
struct DiskDetails {
  std::int64_t eof = 0;
  std::int64_t capacity = 0;
  std::int64_t current_record = 0;
  std::int64_t next_record = 0;
  std::int32_t primary_extent = 0;
  std::int32_t secondary_extent = 0;
  std::int32_t max_extents = 0;
  short file_type = 0;
};

class File {
 public:
  using Position = std::list<Operation>::iterator;

  File(Process& process, std::string name, const Opening& opening, FileType type);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  [[nodiscard]] short number() const { return opening_.filenum; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Opening& opening() const { return opening_; }
  [[nodiscard]] const FileType& type() const { return type_; }
  [[nodiscard]] bool is_nowait() const { return opening_.nowait_depth > 0; }
  [[nodiscard]] bool is_closed() const { return closed_; }

  // Tells it from the files that have had its number.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }

  // Does an operation to its end, waiting as long as that takes.
  virtual Completion perform(const Request& request);
  virtual Status set_mode(Mode& mode);
  virtual DiskDetails details() { return {}; }

  // ---- Nowait operations ----

  Error start(const Request& request);
  std::list<Operation>& operations() { return operations_; }

  // The oldest that a caller who names this file may complete or cancel, or the end of the list.
  virtual Position oldest() { return operations_.begin(); }

  // The one that AWAITIOX would complete now, or the end of the list.
  Position completable();
  Completion complete(Position operation);
  void cancel(Position operation);

  WaitQueue& waiters() { return waiters_; }

  // Cancels everything. A thread that is parked in the file keeps it alive, and gets error 16.
  void close(short tape_disposition);

  Error last_error = kOk;  // Callers keeps it.

 protected:
  // Why the request cannot start, if it cannot. A kOpen is always admitted.
  virtual Error admit(const Request& request) = 0;

  // It may throw std::bad_alloc, but only before it has had any effect. A kOpen is settled already,
  // unless the kind opens_later.
  virtual void begin(Operation& operation) = 0;
  [[nodiscard]] virtual bool opens_later() const { return false; }

  // Whether the request is part of the caller's transaction, which cancelling it then dooms.
  [[nodiscard]] virtual bool carries_transaction(const Request& /*request*/) const { return false; }

  virtual bool is_finished(const Operation& operation) { return operation.done; }
  virtual Completion finish(Operation& operation);

  // The operation, which may be done, is about to be destroyed without being finished.
  virtual void abandon(Operation& /*operation*/) {}

  // The file is closing. What is not done afterwards is settled with error 16.
  virtual void shut(short /*tape_disposition*/) {}

  // For a kind that can wait for a waited operation more cheaply than the events do.
  virtual void wait_alone(Operation& /*operation*/) {}

  void settle(Operation& operation, Status status, std::uint32_t count = 0);

  // Says that an operation may have become completable.
  void announce();

  [[nodiscard]] bool has_waited_operations() const;

  void set_name(std::string name) { name_ = std::move(name); }

  Process& process_;

 private:
  Error check(const Request& request);
  Position add(std::list<Operation>& list, const Request& request);
  void give_up(Operation& operation);
  void drop(Position operation);

  static inline std::uint64_t latest_serial_ = 0;

  const std::uint64_t serial_ = ++latest_serial_;
  std::string name_;
  const Opening opening_;
  const FileType type_;
  short completion_order_ = 0;
  bool closed_ = false;
  std::list<Operation> operations_;  // Nowait ones, oldest first.
  std::list<Operation> waited_;      // Several threads may be parked in one waited file.
  WaitQueue waiters_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_FILE_H_
