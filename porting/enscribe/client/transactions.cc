#include "porting/enscribe/client/transactions.h"

#include <threadimp.h>

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <optional>

#include "porting/enscribe/client/names.h"

namespace enscribe {

using guardian::Operation;
using guardian::TransactionId;
using guardian::Transactions;

namespace {

constexpr int kMaxDepth = 1000;

class TransactionFile;

// An entry of the TFILE.
struct Begun {
  TransactionId id = 0;  // 0 while BEGINTRANSACTION waits for it.
  std::shared_ptr<Session> session{};
  Transactions::Hold part{};
  bool is_ending = false;
};

struct Manager final : Transactions::Manager {
  void abort(TransactionId id) override;
  void forget_parent() override;

  // Null unless this process began it.
  Begun* find(TransactionId id) {
    const auto tag = tags.find(id);
    return tag != tags.end() ? &begun.at(tag->second) : nullptr;
  }
  void free(TransactionId id) {
    if (const auto tag = tags.extract(id)) begun.erase(tag.mapped());
  }

  std::map<std::int32_t, Begun> begun;  // By tag.
  std::map<TransactionId, std::int32_t> tags;
  std::int32_t latest_tag = 0;
  TransactionFile* file = nullptr;
};

Manager& manager() {
  static Manager& the_manager = *new Manager;
  return the_manager;
}

DiskRequest abort_request(TransactionId id, Error cause) {
  return {.verb = Verb::kAbort, .transaction = id, .data = encoded(cause)};
}

// It repeats a doom, so that a commit never depends on an earlier abort having arrived.
DiskRequest end_request(const Begun& entry) {
  return {.verb = Verb::kEnd, .transaction = entry.id, .data = encoded(entry.part->is_doomed)};
}

// The disk process alone knew of its changes.
bool is_lost(const Begun& entry) { return !entry.session->is_alive(); }

Error outcome_of(Error error) { return error == kPathDown ? kOutcomeUnknown : error; }

void Manager::abort(TransactionId id) {
  const Begun* entry = find(id);
  const std::shared_ptr<Session>& session = entry != nullptr ? entry->session : Session::latest();
  if (!session) return;
  guardian::guarded(0U, [&] { return session->send(abort_request(id, kAbortedByFailure)); });
}

void Manager::forget_parent() {
  begun.clear();
  tags.clear();
}

// Its nowait operations are ENDTRANSACTIONs.
class TransactionFile final : public guardian::File {
 public:
  TransactionFile(Process& process, const guardian::Opening& opening)
      : File(process, with_node(kTransactionFileName), opening, {kTransactionDevice}) {}

  Error start_ending(std::int32_t tag) {
    tag_to_end_ = tag;
    const Error error = start({.action = guardian::Action::kOwn, .tag = tag});
    tag_to_end_ = 0;
    if (error == kOk) process_.callers.note_started(*this);
    return error;
  }

  void complete_in_any_order() {
    guardian::Mode mode{30, 1, std::nullopt, false};
    File::set_mode(mode);
  }

  // A thread that waits here by name has claimed its ending, so no other can then take it.
  Position oldest() override {
    const auto found = std::ranges::find_if(
        operations(), [&](const Operation& operation) { return is_for_caller(operation); });
    if (found != operations().end() && caller() != kNoThread) {
      if (const auto ending = endings_.find(&*found); ending != endings_.end()) {
        ending->second.is_claimed = true;
      }
    }
    return found;
  }

 private:
  // Tells apart the parked threads that have ever ended a transaction.
  using ThreadMark = std::uintptr_t;
  static constexpr ThreadMark kNoThread = 0;

  struct Ending {
    TransactionId id;
    std::shared_ptr<Session> session;
    ThreadMark thread;
    bool is_claimed = false;
  };

  [[nodiscard]] bool is_parked_thread() const {
    return process_.events.parks_threads() && Thread_Current() != nullptr;
  }

  [[nodiscard]] ThreadMark caller() const {
    return key_ && is_parked_thread() ? reinterpret_cast<ThreadMark>(Thread_Data_Get(*key_))
                                      : kNoThread;
  }

  ThreadMark marked_caller() {
    static ThreadMark latest = kNoThread;
    if (!is_parked_thread() || caller() != kNoThread) return caller();
    if (Thread_Key key = 0; !key_ && threadimp::sched::create_key(&key, on_thread_end) == 0) {
      key_ = key;
    }
    if (!key_ || Thread_Data_Set(*key_, reinterpret_cast<void*>(++latest)) != 0) {
      throw std::bad_alloc();
    }
    return latest;
  }

  static void on_thread_end(void* mark) {
    TransactionFile* file = manager().file;
    if (file == nullptr) return;
    for (auto& [operation, ending] : file->endings_) {
      if (ending.thread == reinterpret_cast<ThreadMark>(mark) &&
          std::exchange(ending.is_claimed, false)) {
        file->announce();
      }
    }
  }

  // One who ends transactions must never mistake another's outcome for its own.
  [[nodiscard]] bool is_for_caller(const Operation& operation) const {
    const auto found = endings_.find(&operation);
    if (found == endings_.end()) return true;  // The open.
    const ThreadMark thread = caller();
    return thread != kNoThread ? found->second.thread == thread : !found->second.is_claimed;
  }

  Error admit(const guardian::Request& /*request*/) override {
    return tag_to_end_ != 0 ? kOk : kNotAllowed;
  }

  void begin(Operation& operation) override {
    Begun& entry = manager().begun.at(tag_to_end_);
    const ThreadMark thread = marked_caller();
    endings_[&operation] = {entry.id, entry.session, thread};
    entry.is_ending = true;
    if (is_lost(entry)) return settle(operation, kAbortedByFailure);
    operation.id = entry.session->send(end_request(entry),
                                       [this, &operation](Error error, DiskReply& /*reply*/) {
                                         settle(operation, outcome_of(error));
                                       });
    entry.session->watch();
  }

  bool is_finished(const Operation& operation) override {
    return operation.done && is_for_caller(operation);
  }

  guardian::Completion finish(Operation& operation) override {
    abandon(operation);
    return {operation.status};
  }

  // A commit that has been asked for goes on.
  void abandon(Operation& operation) override {
    const auto found = endings_.extract(&operation);
    if (!found) return;
    const Ending& ending = found.mapped();
    if (!operation.done) ending.session->abandon(operation.id, false);
    manager().free(ending.id);
  }

  void shut(short /*tape_disposition*/) override {
    for (Operation& operation : operations()) abandon(operation);
    while (!manager().tags.empty()) {
      const TransactionId id = manager().tags.begin()->first;
      guardian::guarded(
          0U, [&] { return manager().find(id)->session->send(abort_request(id, kAbortedByCall)); });
      manager().free(id);
    }
    manager().file = nullptr;
  }

  static inline std::optional<Thread_Key> key_;

  std::int32_t tag_to_end_ = 0;
  std::map<const Operation*, Ending> endings_;
};

}  // namespace

void manage_transactions(Process& process) { process.transactions.manager = &manager(); }

std::optional<Error> open_transaction_file(Process& process, std::string_view name,
                                           guardian::Opening& opening) {
  if (!guardian::is_named(name, kTransactionFileName)) return std::nullopt;
  if (opening.nowait_depth > kMaxDepth) return kTooManyOperations;
  if (manager().file != nullptr || !manager().begun.empty()) return kInUse;
  manage_transactions(process);
  const auto file = std::make_shared<TransactionFile>(process, opening);
  file->complete_in_any_order();
  const Error error = add_file(process, file);
  if (error == kOk) manager().file = file.get();
  return error;
}

Error begin_transaction(Process& process, std::int32_t& tag) {
  Manager& all = manager();
  manage_transactions(process);
  const int depth = all.file != nullptr ? all.file->opening().nowait_depth : 0;
  if (std::ssize(all.begun) >= std::max(depth, 1)) return kTooManyTransactions;
  do {
    all.latest_tag = (all.latest_tag % INT32_MAX) + 1;
  } while (all.begun.contains(all.latest_tag));
  const std::int32_t chosen = all.latest_tag;
  Begun& entry = all.begun[chosen];
  const Error error = guardian::guarded(kNoResources, [&] {
    DiskReply reply;
    if (const Error failure = Session::connect(process, entry.session)) return failure;
    if (const Error failure = entry.session->call({.verb = Verb::kBegin}, reply)) return failure;
    if (!decode(reply.data, entry.id)) return kOtherVersion;
    entry.part = process.transactions.hold(entry.id, &Transactions::Part::beginnings);
    all.tags[entry.id] = chosen;
    return kOk;
  });
  if (error != kOk) return all.begun.erase(chosen), error;
  process.callers.set_transaction(entry.id);
  tag = chosen;
  return kOk;
}

Error end_transaction(Process& process) {
  Manager& all = manager();
  const TransactionId id = process.current_transaction();
  if (id == 0) return kNoTransaction;
  Begun* entry = all.find(id);
  if (entry == nullptr) return kBadTransaction;
  if (entry->is_ending) return kTransactionEnding;
  if (entry->part->requests > 0) return kTransactionBusy;
  if (all.file != nullptr && all.file->is_nowait()) return all.file->start_ending(all.tags.at(id));
  entry->is_ending = true;
  const std::shared_ptr<Session> session = entry->session;
  const Error error = guardian::guarded(kOutcomeUnknown, [&] {
    DiskReply reply;
    if (is_lost(*entry)) return kAbortedByFailure;
    return outcome_of(session->call(end_request(*entry), reply));
  });
  all.free(id);
  process.callers.set_transaction(0);
  return error;
}

Error abort_current_transaction(Process& process) {
  const TransactionId id = process.current_transaction();
  if (id == 0) return kNoTransaction;
  DiskReply reply;
  Error error = kOk;
  if (Begun* entry = manager().find(id)) {
    if (entry->is_ending) return kTransactionEnding;
    entry->is_ending = true;
    // Whatever the answer, it is over: a disk process that has died has undone it.
    std::shared_ptr(entry->session)->call(abort_request(id, kAbortedByCall), reply);
    manager().free(id);
  } else {
    error = ask(abort_request(id, kAbortedByCall), reply);
    // If the disk process has not heard, the beginner must.
    if (error != kOk)
      process.transactions.doom(process.transactions.hold(id, &Transactions::Part::requests));
  }
  process.callers.set_transaction(0);
  return error;
}

Error resume_transaction(Process& process, std::int32_t tag) {
  if (tag == 0) return process.callers.set_transaction(0), kOk;
  const auto found = manager().begun.find(tag);
  if (found == manager().begun.end() || found->second.id == 0) return kBadTransaction;
  const Begun& entry = found->second;
  if (entry.is_ending) return kTransactionEnding;
  process.callers.set_transaction(entry.id);
  DiskReply reply;
  const Error error =
      std::shared_ptr(entry.session)->call({.verb = Verb::kCheck, .transaction = entry.id}, reply);
  return error == kPathDown ? kAbortedByFailure : error;
}

}  // namespace enscribe
