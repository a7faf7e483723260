// All that Guardian keeps for a process.

#ifndef PORTING_GUARDIAN_MESSAGING_PROCESS_H_
#define PORTING_GUARDIAN_MESSAGING_PROCESS_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "porting/guardian/messaging/callers.h"
#include "porting/guardian/messaging/directory.h"
#include "porting/guardian/messaging/events.h"
#include "porting/guardian/messaging/file_table.h"
#include "porting/guardian/messaging/message.h"
#include "porting/guardian/messaging/timers.h"

namespace guardian {

struct Process {
  // Gives replies that a requester has been slow to take a last second to leave.
  void linger();

  // Whether a waited call may block on its own socket, and attend to nothing else.
  [[nodiscard]] bool may_wait_alone() const;

  // The caller's, or 0. One in which the process no longer has a part does not count.
  [[nodiscard]] TransactionId current_transaction() {
    const TransactionId id = callers.transaction();
    return id != 0 && transactions.find(id) != nullptr ? id : 0;
  }

  Events events;
  Transactions transactions;
  FileTable files;
  Timers timers;
  OwnName own_name;
  Callers callers;

  std::optional<std::size_t> incoming_limit;
  std::size_t outgoing_limit = 1023;
  std::size_t outgoing = 0;
  std::uint32_t messages_sent = 0;
  std::uint32_t messages_read = 0;

  std::deque<Notice> notices;  // Those that came while $RECEIVE was closed.

  // A program closes $RECEIVE after the startup sequence, which must not cost it other openers.
  bool admits_only_creator = false;
  std::vector<Descriptor> held_openers;
};

// Every file and timer call starts here. Faults on a kernel thread other than the first to call.
Process& enter(const char* call);

// Null on any other kernel thread than the one that makes those calls.
Process* own_process();

// Lets the next kernel thread that makes a call be the one that makes them all.
void leave();

// For any kernel thread.
const OwnName& own_name();

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_PROCESS_H_
