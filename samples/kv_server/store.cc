#include "samples/kv_server/store.h"

#include <threadimp/thread.hpp>

namespace kv_server {

Store::Entry* Store::find(const std::string& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  if (!entry.expiry || Clock::now() < *entry.expiry) return &entry;
  erase(key);
  return nullptr;
}

Store::Entry& Store::set(const std::string& key, Value value,
                         std::optional<Clock::time_point> expiry) {
  // What may run out of memory comes before any change to the entry.
  if (expiry) {
    const auto place = expiries_.emplace(*expiry, key).first;
    if (place == expiries_.begin()) has_earlier_expiry_.set();
  }
  Entry& entry = entries_[key];
  if (entry.expiry && entry.expiry != expiry) expiries_.erase({*entry.expiry, key});
  return entry = {std::move(value), expiry};
}

bool Store::erase(const std::string& key) {
  const auto entry = entries_.extract(key);
  if (entry && entry.mapped().expiry) expiries_.erase({*entry.mapped().expiry, key});
  return !entry.empty();
}

void Store::sweep() {
  while (true) {
    has_earlier_expiry_.reset();
    if (expiries_.empty()) {
      has_earlier_expiry_.wait();
    } else if (!has_earlier_expiry_.wait_until(expiries_.begin()->first)) {
      // A few at a time, so that clients are served meanwhile.
      const Clock::time_point now = Clock::now();
      for (int count = 0; count < 256 && !expiries_.empty() && expiries_.begin()->first <= now;
           ++count) {
        const auto [expiry, key] = std::move(expiries_.extract(expiries_.begin()).value());
        const auto found = entries_.find(key);
        if (found != entries_.end() && found->second.expiry == expiry) entries_.erase(found);
      }
      threadimp::this_thread::yield();
    }
  }
}

}  // namespace kv_server
