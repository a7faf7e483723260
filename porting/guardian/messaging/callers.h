// What a caller asks about after a call: the last errors, the receive-info and the Pathsend info.
//
// On NonStop these are the process's. Once threads are parked, each also keeps its own. A thread
// that has none, because another completes its operations for it, still sees the process's.

#ifndef PORTING_GUARDIAN_MESSAGING_CALLERS_H_
#define PORTING_GUARDIAN_MESSAGING_CALLERS_H_

#include <threadimp.h>
#include <zsysc.h>

#include <cstdint>
#include <map>
#include <optional>

#include "porting/guardian/messaging/file.h"
#include "porting/guardian/protocol/name.h"

namespace guardian {

struct ReceiveInfo {
  zsys_ddl_recvinformation2_def fields{};
  ShortName sender_name{};
  bool is_big_endian = false;  // The message is from a TAL program's memory.
  std::uint64_t transaction = 0;
};

// The outcome of a Pathsend call.
struct SendInfo {
  short error = 0;
  short file_error = 0;
};

class Callers {
 public:
  // Returns 0 or an errno value.
  int keep_for_each_thread();

  // Of a call that concerns no open file. Returns the error.
  Error note(Error error);
  [[nodiscard]] Error last_error();

  void note(File& file, Error error);
  [[nodiscard]] Error last_error(const File& file);

  // The caller has started a nowait operation, whose error may come to another.
  void note_started(File& file);

  void note_received(const File& file, const ReceiveInfo& info);

  // Null if no message has been read from this open of $RECEIVE.
  [[nodiscard]] const ReceiveInfo* received(const File& file);

  // The current transaction. Unlike the rest, it is never seen by another thread.
  void set_transaction(TransactionId id);
  [[nodiscard]] TransactionId transaction();

  // One that has only started may be completed by another caller.
  void note_send(SendInfo info, bool has_only_started = false);
  [[nodiscard]] std::optional<SendInfo> send_info();

 private:
  template <class Value>
  struct OfFile {
    std::uint64_t serial = 0;
    Value value{};
  };

  struct State {
    std::optional<Error> last_error;
    TransactionId transaction = 0;  // The master's is always in `process_`.
    std::optional<SendInfo> send_info;
    OfFile<ReceiveInfo> received;
    std::map<short, OfFile<Error>> file_errors;  // The process's are in the files.
  };

  // These give null while threads are not parked, or if memory has run out.
  State* existing_state();
  State* own_state();
  [[nodiscard]] bool is_parked_thread() const;

  State process_;
  State master_;
  std::optional<Thread_Key> key_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_CALLERS_H_
