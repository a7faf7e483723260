#include "porting/enscribe/disk_process/transactions.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <random>

#include "porting/enscribe/disk_process/log.h"

namespace enscribe::disk {

namespace {

// Of uncommitted changes.
constexpr std::size_t kMaxBytesOfOne = 64 << 20;
constexpr std::size_t kMaxBytesOfAll = 256 << 20;

constexpr std::size_t kOutcomesRemembered = 4096;
constexpr int kMostRequestsBeforeCommit = 256;

// An id's words are the node and processor, a sequence number in two, and one that tells the runs
// of the disk process apart. The last three start at random, so an earlier run's id is not reused.
constexpr std::uint64_t kNodeWord = std::uint64_t{0x0200} << 48;
constexpr std::uint64_t kOtherWords = (std::uint64_t{1} << 48) - 1;
constexpr std::uint64_t kSequenceStep = 1 << 16;

std::uint64_t random_id() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace

Transactions::Transactions(Store& store, std::function<bool()> more_is_coming)
    : store_(store), more_is_coming_(std::move(more_is_coming)), latest_id_(random_id()) {
  const auto run = [](intptr_t self, intptr_t, intptr_t) {
    reinterpret_cast<Transactions*>(self)->commit_groups();
  };
  committer_ = Thread_Create(run, reinterpret_cast<intptr_t>(this), 0, 0);
  if (committer_ == nullptr) throw std::bad_alloc();
  Thread_Set_Priority(committer_, kBackgroundPriority);
}

std::uint64_t Transactions::begin(const Client& client) {
  latest_id_ = kNodeWord | ((latest_id_ + kSequenceStep) & kOtherWords);
  known_[latest_id_] =
      std::make_shared<Transaction>(Transaction{{client, latest_id_}, &client, Thread_Now()});
  return latest_id_;
}

std::pair<std::shared_ptr<Transaction>, Error> Transactions::find_active(std::uint64_t id) const {
  const auto found = known_.find(id);
  if (found == known_.end()) return {nullptr, kBadTransaction};
  const Transaction& transaction = *found->second;
  if (transaction.state == TransactionState::kActive) return {found->second, kOk};
  return {nullptr, transaction.cause != kOk ? transaction.cause : kTransactionEnding};
}

std::optional<TransactionState> Transactions::state_of(std::uint64_t id) const {
  if (const auto found = known_.find(id); found != known_.end()) return found->second->state;
  for (const auto& [ended, state] : outcomes_) {
    if (ended == id) return state;
  }
  return std::nullopt;
}

void Transactions::forget(std::uint64_t id) {
  if (outcomes_.size() == kOutcomesRemembered) outcomes_.pop_front();
  outcomes_.emplace_back(id, known_.extract(id).mapped()->state);
}

// ---- Changes ----

Error Transactions::reserve(Transaction& transaction, std::size_t bytes) {
  if (transaction.bytes + bytes > kMaxBytesOfOne || bytes_ + bytes > kMaxBytesOfAll) {
    undo(transaction, kAbortedForSize);
    return kAbortedForSize;
  }
  transaction.bytes += bytes;
  bytes_ += bytes;
  return kOk;
}

void Transactions::add_change(Transaction& transaction, const std::shared_ptr<File>& file,
                              const std::string& key, Change change) {
  Transaction::Work& work = transaction.work[file];
  work.has_changed = true;
  file->uncommitted_growth += change.growth;
  const auto [place, is_first] = file->uncommitted.try_emplace(key);
  Change& total = place->second;
  total = {std::move(change.bytes), total.growth + change.growth,
           is_first ? change.is_insert : total.is_insert, &transaction};
  if (is_first) work.changed.push_back(key);
}

void Transactions::drop_changes(Transaction& transaction) {
  for (auto& [file, work] : transaction.work) {
    for (const std::string& key : std::exchange(work.changed, {})) {
      file->uncommitted_growth -= file->uncommitted.extract(key).mapped().growth;
    }
  }
  bytes_ -= std::exchange(transaction.bytes, 0);
}

void Transactions::release(Transaction& transaction) {
  for (const auto& [file, work] : transaction.work) file->locks.unlock_all(transaction);
  transaction.work.clear();
}

// ---- Aborting ----

void Transactions::undo(Transaction& transaction, Error cause) {
  transaction.state = TransactionState::kAborted;
  transaction.cause = cause;
  interrupt_waits(cause, [&](const Call& call) { return call.owner == &transaction; });
  // As on NonStop, the EOF stays where it is, and an appended entry is left with no bytes.
  try {
    std::optional<Batch> batch;
    for (const auto& [file, work] : transaction.work) {
      if (file->is(Structure::kKeySequenced)) continue;
      for (const std::string& key : work.changed) {
        if (!file->uncommitted.at(key).is_insert) continue;
        (batch ? *batch : batch.emplace(store_)).label_of(*file);
        if (file->is(Structure::kEntrySequenced)) batch->apply(*file, key, {""});
      }
    }
    if (batch) batch->commit();
  } catch (const StoreFailure& failure) {
    logged(failure);
  }
  drop_changes(transaction);
  release(transaction);
}

Error Transactions::abort(std::uint64_t id, Error cause, const Client& client) {
  const auto [transaction, error] = find_active(id);
  if (error == kBadTransaction || error == kTransactionEnding) return error;
  if (transaction) undo(*transaction, cause);
  if (cause == kAbortedByCall && known_.at(id)->beginner == &client) forget(id);
  return kOk;
}

void Transactions::abort_all_of(const Client& client) {
  for (auto next = known_.begin(); next != known_.end();) {
    const std::shared_ptr<Transaction> transaction = (next++)->second;
    if (transaction->beginner != &client) continue;
    transaction->beginner = nullptr;
    if (transaction->state == TransactionState::kActive) undo(*transaction, kAbortedByFailure);
    if (transaction->state == TransactionState::kAborted) forget(transaction->transaction);
  }
}

void Transactions::abort_older_than(std::int64_t microseconds) {
  const std::int64_t earliest = Thread_Now() - microseconds;
  for (const auto& [id, transaction] : known_) {
    if (transaction->state == TransactionState::kActive && transaction->began < earliest) {
      undo(*transaction, kAbortedForAge);
    }
  }
}

// ---- Committing ----

Error Transactions::end(std::uint64_t id, const Client& client) {
  const auto found = known_.find(id);
  if (found == known_.end() || found->second->beginner != &client) return kBadTransaction;
  const std::shared_ptr<Transaction> transaction = found->second;
  if (transaction->state == TransactionState::kActive) {
    transaction->state = TransactionState::kPrepared;
    interrupt_waits(kTransactionEnding,
                    [&](const Call& call) { return call.owner == transaction.get(); });
    if (std::ranges::any_of(transaction->work,
                            [](const auto& entry) { return entry.second.has_changed; })) {
      ride(transaction);
    }
    if (transaction->cause == kOk) transaction->state = TransactionState::kCommitted;
    release(*transaction);
  } else if (transaction->state != TransactionState::kAborted) {
    return kTransactionEnding;
  }
  if (known_.contains(id)) forget(id);
  return transaction->cause;
}

void Transactions::sync() { ride(nullptr); }

void Transactions::ride(const std::shared_ptr<Transaction>& transaction) {
  const auto passenger = std::make_unique<Passenger>(Passenger{transaction, Thread_Current()});
  waiting_.push_back(passenger.get());
  if (std::exchange(is_idle_, false)) Thread_Ready(committer_);
  while (!passenger->has_arrived) Thread_Suspend();
}

// If the store cannot take them all, each is tried alone, so that only those at fault are aborted.
void Transactions::write(const std::vector<Passenger*>& group) {
  try {
    Batch batch(store_);
    for (const Passenger* passenger : group) {
      if (!passenger->transaction) continue;
      for (const auto& [file, work] : passenger->transaction->work) {
        for (const std::string& key : work.changed) {
          batch.apply(*file, key, file->uncommitted.at(key));
        }
      }
    }
    batch.commit();
  } catch (const StoreFailure& failure) {
    if (group.size() > 1) {
      for (Passenger* passenger : group) write({passenger});
    } else if (group[0]->transaction) {
      undo(*group[0]->transaction, logged(failure));
    }
    return;
  }
  for (const Passenger* passenger : group) {
    if (passenger->transaction) drop_changes(*passenger->transaction);
  }
}

void Transactions::commit_groups() {
  for (;;) {
    while ((is_idle_ = waiting_.empty())) Thread_Suspend();
    for (int i = 0; i < kMostRequestsBeforeCommit && more_is_coming_(); ++i) Thread_Yield();
    const std::vector<Passenger*> group = std::exchange(waiting_, {});
    write(group);

    const auto sync = [](const void* store, void* result) {
      *static_cast<int*>(result) = (*static_cast<const Store* const*>(store))->sync();
    };
    const Store* store = &store_;
    int error = 0;
    if (Thread_Await_Blocking(sync, static_cast<const void*>(&store), sizeof(void*), &error,
                              sizeof(error)) != 0) {
      error = store_.sync();
    }
    // Linux may have dropped the pages, so nothing later could be trusted. The clients are told
    // that the outcome is unknown, and the next disk process finds out what it was.
    if (error != 0) {
      logged({error_of_errno(error), std::string("cannot sync: ").append(std::strerror(error))});
      _exit(1);
    }
    for (Passenger* passenger : group) {
      passenger->has_arrived = true;
      Thread_Ready(passenger->thread);
    }
  }
}

}  // namespace enscribe::disk
