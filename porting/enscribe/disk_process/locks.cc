#include "porting/enscribe/disk_process/locks.h"

#include <algorithm>

namespace enscribe::disk {

namespace {

constexpr std::size_t kMaxLocks = 5000;

// Fewer than the receive depth, so that a request which would free a lock can always be read.
constexpr std::size_t kMaxWaiters = 3000;

std::set<Call*> all_waiters;

}  // namespace

void interrupt_wait(Error error, Call& call) {
  if (call.waiter == nullptr) return;
  call.interruption = error;
  Thread_Ready(call.waiter);
}

void interrupt_waits(Error error, const std::function<bool(const Call&)>& matches) {
  for (Call* call : all_waiters) {
    if (matches(*call)) interrupt_wait(error, *call);
  }
}

// One who holds locks already goes ahead, since the earlier request is waiting for those.
bool Locks::is_behind_file_lock(const Call& call) const {
  if (waiters_for_file_ == 0 || file_owner_ == call.owner || keys_of_.contains(call.owner)) {
    return false;
  }
  return std::any_of(waiters_.begin(), waiters_.lower_bound(call.arrival), [&](const auto& entry) {
    return entry.second.need == Need::kLockFile && entry.second.call->owner != call.owner;
  });
}

bool Locks::is_free(const Call& call, Need need, std::string_view key) const {
  if (file_owner_ != nullptr && file_owner_ != call.owner) return false;
  if (need == Need::kReadAnything) return true;
  if (need == Need::kLockFile) return !others_hold_any(*call.owner);
  if (const auto lock = find(key); lock != records_.end()) return lock->second.owner == call.owner;
  return need == Need::kReadRecord || !is_behind_file_lock(call);
}

Error Locks::wait(Call& call, Need need, std::string_view key) {
  if (all_waiters.size() >= kMaxWaiters) return kTooManyLocks;
  const auto place = waiters_.emplace(call.arrival, Waiter{&call, need, std::string(key)}).first;
  all_waiters.insert(&call);
  waiters_for_file_ += need == Need::kLockFile ? 1 : 0;
  call.waiter = Thread_Current();
  while (call.interruption == kOk && !is_free(call, need, key)) Thread_Suspend();
  call.waiter = nullptr;
  all_waiters.erase(&call);
  waiters_.erase(place);
  if (need == Need::kLockFile) {
    --waiters_for_file_;
    wake_waiters();
  }
  return call.interruption;
}

// They run in this order, and before another request is read.
void Locks::wake_waiters() const {
  for (const auto& [arrival, waiter] : waiters_) {
    if (is_free(*waiter.call, waiter.need, waiter.key)) Thread_Ready(waiter.call->waiter);
  }
}

bool Locks::covers(const Owner& owner, std::string_view key) const {
  const auto lock = find(key);
  return file_owner_ == &owner || (lock != records_.end() && lock->second.owner == &owner);
}

bool Locks::has_room(const Owner& owner, std::string_view key) const {
  return owner.locks < kMaxLocks || covers(owner, key);
}

bool Locks::others_hold_any(const Owner& owner) const {
  return (file_owner_ != nullptr && file_owner_ != &owner) ||
         keys_of_.size() > keys_of_.count(&owner);
}

bool Locks::others_hold_prefix(const Owner& owner, std::string_view prefix) const {
  for (auto lock = records_.lower_bound(prefix);
       lock != records_.end() && lock->first.starts_with(prefix); ++lock) {
    if (lock->second.owner != &owner) return true;
  }
  return false;
}

void Locks::lock_record(Owner& owner, std::string_view key, Purpose purpose) {
  if (file_owner_ == &owner) return;
  const auto [lock, is_new] =
      records_.try_emplace(std::string(key.substr(0, key_length_)), Lock{&owner});
  lock->second.guards_change |= purpose != Purpose::kAsked;
  if (!is_new) return;
  keys_of_[&owner].insert(lock->first);
  lock->second.is_counted = purpose != Purpose::kKeyFileChange;
  owner.locks += lock->second.is_counted ? 1 : 0;
}

void Locks::release(Owner& owner, Records::const_iterator lock) {
  const auto keys = keys_of_.find(&owner);
  keys->second.erase(lock->first);
  if (keys->second.empty()) keys_of_.erase(keys);
  owner.locks -= lock->second.is_counted ? 1 : 0;
  records_.erase(lock);
}

void Locks::unlock_record(Owner& owner, std::string_view key) {
  const auto lock = find(key);
  if (key_length_ != SIZE_MAX || lock == records_.end() || lock->second.owner != &owner ||
      lock->second.guards_change) {
    return;
  }
  release(owner, lock);
  wake_waiters();
}

void Locks::release_all(Owner& owner, bool with_changed) {
  if (const auto keys = keys_of_.find(&owner); keys != keys_of_.end()) {
    for (const std::string_view key : std::vector(keys->second.begin(), keys->second.end())) {
      const auto lock = find(key);
      if (with_changed || !lock->second.guards_change) release(owner, lock);
    }
  }
  wake_waiters();
}

void Locks::unlock_unchanged(Owner& owner, bool has_changed_file) {
  if (file_owner_ == &owner && !has_changed_file) file_owner_ = nullptr;
  release_all(owner, false);
}

void Locks::unlock_all(Owner& owner) {
  if (file_owner_ == &owner) file_owner_ = nullptr;
  release_all(owner, true);
}

void Locks::list(const std::function<void(LockInfo)>& each) const {
  const auto give = [&](const Owner& owner, const Client& client, LockInfo info) {
    info.transaction = owner.transaction;
    info.pid = client.pid;
    info.process_name = client.name;
    each(std::move(info));
  };
  if (file_owner_ != nullptr) {
    give(*file_owner_, file_owner_->client, {.file = {}, .is_file_lock = true});
  }
  for (const auto& [key, lock] : records_) {
    give(*lock.owner, lock.owner->client, {.file = {}, .key = key});
  }
  for (const auto& [arrival, waiter] : waiters_) {
    give(*waiter.call->owner, *waiter.call->client,
         {.file = {},
          .is_file_lock = waiter.need == Need::kLockFile || waiter.need == Need::kReadAnything,
          .key = waiter.key,
          .is_waiting = true,
          .is_read = waiter.need == Need::kReadAnything || waiter.need == Need::kReadRecord});
  }
}

}  // namespace enscribe::disk
