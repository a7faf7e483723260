// The locks of one file, and who waits for them. All locks are exclusive.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_LOCKS_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_LOCKS_H_

#include <threadimp.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/protocol/attributes.h"

namespace enscribe::disk {

// A client process.
struct Client {
  std::int32_t pid = 0;
  std::string name;
};

// What owns locks: an open of an unaudited file, or a transaction.
struct Owner {
  Client client;
  std::uint64_t transaction = 0;
  std::size_t locks = 0;
};

// A request in progress. It is on the heap, since others interrupt it while its thread waits.
struct Call {
  std::uint64_t arrival = 0;
  const Client* client = nullptr;
  const Owner* open = nullptr;
  const Owner* owner = nullptr;
  ThreadImp* waiter = nullptr;  // Its thread, while that waits for a lock.
  Error interruption = kOk;
};

// Ends, with that error, the lock waits of the calls that `matches`.
void interrupt_waits(Error error, const std::function<bool(const Call&)>& matches);
void interrupt_wait(Error error, Call& call);

class Locks {
 public:
  enum class Need { kReadAnything, kReadRecord, kLockRecord, kLockFile };

  // A lock covers all keys that start with the same `key_length` bytes, unless that is 0.
  explicit Locks(std::size_t key_length) : key_length_(key_length != 0 ? key_length : SIZE_MAX) {}

  [[nodiscard]] bool is_free(const Call& call, Need need, std::string_view key = {}) const;

  // Waits, in order of arrival, until that is so.
  Error wait(Call& call, Need need, std::string_view key = {});

  [[nodiscard]] bool empty() const { return file_owner_ == nullptr && records_.empty(); }
  [[nodiscard]] bool covers(const Owner& owner, std::string_view key) const;
  [[nodiscard]] bool has_room(const Owner& owner, std::string_view key) const;
  [[nodiscard]] bool others_hold_any(const Owner& owner) const;
  [[nodiscard]] bool others_hold_prefix(const Owner& owner, std::string_view prefix) const;

  // These take what is free. A lock that guards a change is freed only by unlock_all.
  enum class Purpose { kAsked, kChange, kKeyFileChange };
  void lock_record(Owner& owner, std::string_view key, Purpose purpose = Purpose::kAsked);
  void lock_file(const Owner& owner) { file_owner_ = &owner; }

  void unlock_record(Owner& owner, std::string_view key);
  void unlock_unchanged(Owner& owner, bool has_changed_file);
  void unlock_all(Owner& owner);

  // Calls `each` with all but the file's name, for holders and then for waiters.
  void list(const std::function<void(LockInfo)>& each) const;

 private:
  struct Lock {
    const Owner* owner;
    bool guards_change = false;
    bool is_counted = false;
  };
  struct Waiter {
    Call* call;
    Need need;
    std::string key;
  };
  using Records = std::map<std::string, Lock, std::less<>>;

  [[nodiscard]] Records::const_iterator find(std::string_view key) const {
    return records_.find(key.substr(0, key_length_));
  }
  [[nodiscard]] bool is_behind_file_lock(const Call& call) const;
  void release(Owner& owner, Records::const_iterator lock);
  void release_all(Owner& owner, bool with_changed);
  void wake_waiters() const;

  const std::size_t key_length_;
  const Owner* file_owner_ = nullptr;
  Records records_;
  std::map<const Owner*, std::set<std::string_view>> keys_of_;  // They point into `records_`.
  std::map<std::uint64_t, Waiter> waiters_;                     // By arrival.
  int waiters_for_file_ = 0;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_LOCKS_H_
