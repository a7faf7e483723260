// The link manager: it takes each send to a server of its class, and keeps the dialogs.

#ifndef PORTING_PATHWAY_MONITOR_LINK_MANAGER_H_
#define PORTING_PATHWAY_MONITOR_LINK_MANAGER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "porting/guardian/messaging/receive_file.h"
#include "porting/pathway/monitor/system.h"
#include "porting/pathway/protocol.h"

namespace pathway {

class LinkManager {
 public:
  LinkManager(guardian::Process& process, guardian::ReceiveFile& receive, const System& system);

  // Takes a message that has been read, and sees that it is answered. It does not wait: each send
  // gets a swapped thread.
  void accept(const guardian::Message& message, const Envelope& envelope, std::string_view data);

  // The requester has cancelled the message with that tag.
  void cancel(short tag);

  // Aborts the dialogs that are between sends: those of a requester that has gone, or all.
  void abort_dialogs(std::uint64_t requester);
  void abort_all_dialogs();

 private:
  struct Send;

  // The requester's sequence number, and its own number for the dialog.
  using DialogKey = std::pair<std::uint64_t, std::int32_t>;

  // A link that is in use.
  struct Lease {
    std::shared_ptr<ServerClass> server_class;
    std::unique_ptr<Link> link;
    std::uint16_t dialog_flags = 0;
  };

  void serve(Send& send);
  guardian::SendInfo take_link(Send& send);
  guardian::SendInfo forward(Send& send);
  void answer(short tag, guardian::SendInfo outcome, char* buffer = nullptr, std::size_t count = 0);
  void abort(Lease dialog);
  void abort_range(std::map<DialogKey, Lease>::iterator first,
                   std::map<DialogKey, Lease>::iterator last);

  guardian::Process& process_;
  guardian::ReceiveFile& receive_;
  const System& system_;
  std::vector<ThreadImp*> threads_;  // By message tag.
  int sends_ = 0;
  std::map<DialogKey, Lease> dialogs_;  // During a send, its thread has the lease.
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_LINK_MANAGER_H_
