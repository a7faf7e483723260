// What each request does.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_REQUESTS_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_REQUESTS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "porting/enscribe/disk_process/catalog.h"
#include "porting/enscribe/disk_process/transactions.h"

namespace enscribe::disk {

// All that one client process has here.
struct Session {
  Client client;
  std::map<std::uint32_t, std::shared_ptr<Open>> opens{};
  std::set<std::string> temporary_files{};  // That it made, and has not opened.
};

class Requests {
 public:
  Requests(Store& store, std::function<bool()> more_is_coming)
      : store_(store), catalog_(store), transactions_(store, std::move(more_is_coming)) {}

  // It may wait, and may throw StoreFailure.
  Error perform(Session& session, Call& call, const DiskRequest& request, DiskReply& reply);

  // The client has gone.
  void end(Session& session);

  // Aborts the transactions that are older than so many microseconds, and purges leftovers.
  void tidy(std::int64_t age_limit);

 private:
  Error on_open(Session& session, Call& call, const DiskRequest& request, DiskReply& reply);
  Error by_name(Session& session, const DiskRequest& request, DiskReply& reply);
  Error on_transaction(Session& session, const DiskRequest& request, DiskReply& reply);

  Error open(Session& session, const DiskRequest& request, DiskReply& reply);
  Error load_key_file(Session& session, const std::string& name, int number);
  std::vector<LockInfo> list_locks(const std::string& name, std::uint32_t passed_over);

  // If the change was made, this waits until it is on the disk.
  Error durable(Error error);

  Store& store_;
  Catalog catalog_;
  Transactions transactions_;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_REQUESTS_H_
