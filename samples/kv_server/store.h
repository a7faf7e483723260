// The keys and their values. Threads take turns, so there is no lock.

#ifndef SAMPLES_KV_SERVER_STORE_H_
#define SAMPLES_KV_SERVER_STORE_H_

#include <list>
#include <optional>
#include <set>
#include <string>
#include <threadimp/sync.hpp>
#include <threadimp/wait.hpp>
#include <unordered_map>
#include <utility>
#include <variant>

namespace kv_server {

using Clock = threadimp::SchedulerClock;
using List = std::list<std::string>;
using Value = std::variant<std::string, List>;

class Store {
 public:
  struct Entry {
    Value value;
    std::optional<Clock::time_point> expiry;
  };

  // Null if there is none. The entry may be gone once the caller has waited.
  Entry* find(const std::string& key);

  Entry& set(const std::string& key, Value value, std::optional<Clock::time_point> expiry = {});
  bool erase(const std::string& key);
  [[nodiscard]] size_t size() const { return entries_.size(); }

  // A thread's whole life: frees the expired keys that no one asks for.
  [[noreturn]] void sweep();

 private:
  std::unordered_map<std::string, Entry> entries_;
  std::set<std::pair<Clock::time_point, std::string>> expiries_;
  threadimp::Event has_earlier_expiry_;
};

}  // namespace kv_server

#endif  // SAMPLES_KV_SERVER_STORE_H_
