// Transactions, from their beginning to a durable commit or an abort.
//
// A transaction's changes stay in memory until it ends, so there is nothing to undo after a crash.
// Those that end while a sync is going on share the next commit of the store, and the next sync.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_TRANSACTIONS_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_TRANSACTIONS_H_

#include <threadimp.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "porting/enscribe/disk_process/file.h"

namespace enscribe::disk {

// The thread that reads $RECEIVE and the one that commits give way to the threads of requests.
constexpr int kBackgroundPriority = THREAD_PRIORITY_DEFAULT - 1;

struct Transaction : Owner {
  // What it has done in one file.
  struct Work {
    std::vector<std::string> changed;  // Keys in File::uncommitted.
    bool has_changed = false;
  };

  const Client* beginner = nullptr;  // Null once that has gone.
  std::int64_t began = 0;
  TransactionState state = TransactionState::kActive;
  Error cause = kOk;  // Of an abort.
  std::size_t bytes = 0;
  std::map<std::shared_ptr<File>, Work> work{};  // For each file in which it has had a lock.
};

class Transactions {
 public:
  // While `more_is_coming`, a commit waits a little for company.
  Transactions(Store& store, std::function<bool()> more_is_coming);

  std::uint64_t begin(const Client& client);

  // Null, and why, unless work may be done under it.
  std::pair<std::shared_ptr<Transaction>, Error> find_active(std::uint64_t id) const;

  // Makes room for changes of so many bytes. If there is none, it aborts the transaction.
  Error reserve(Transaction& transaction, std::size_t bytes);
  static void add_change(Transaction& transaction, const std::shared_ptr<File>& file,
                         const std::string& key, Change change);

  // Waits until the commit is durable.
  Error end(std::uint64_t id, const Client& client);

  // If it is ABORTTRANSACTION by the beginner, the transaction is forgotten as well.
  Error abort(std::uint64_t id, Error cause, const Client& client);

  [[nodiscard]] std::optional<TransactionState> state_of(std::uint64_t id) const;

  void abort_all_of(const Client& client);
  void abort_older_than(std::int64_t microseconds);

  // Waits until all that the store has committed is durable.
  void sync();

 private:
  // One who waits for the next sync, with or without a transaction.
  struct Passenger {
    std::shared_ptr<Transaction> transaction;
    ThreadImp* thread;
    bool has_arrived = false;
  };

  void ride(const std::shared_ptr<Transaction>& transaction);
  [[noreturn]] void commit_groups();
  void write(const std::vector<Passenger*>& group);
  void undo(Transaction& transaction, Error cause);
  void drop_changes(Transaction& transaction);
  static void release(Transaction& transaction);
  void forget(std::uint64_t id);

  Store& store_;
  const std::function<bool()> more_is_coming_;
  std::uint64_t latest_id_;
  std::map<std::uint64_t, std::shared_ptr<Transaction>> known_;
  std::deque<std::pair<std::uint64_t, TransactionState>> outcomes_;
  std::size_t bytes_ = 0;
  std::vector<Passenger*> waiting_;
  ThreadImp* committer_;
  bool is_idle_ = false;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_TRANSACTIONS_H_
