// One connection, and what the connections share.

#ifndef SAMPLES_KV_SERVER_CLIENT_H_
#define SAMPLES_KV_SERVER_CLIENT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <threadimp/channel.hpp>
#include <threadimp/stream.hpp>
#include <threadimp/sync.hpp>
#include <utility>

#include "samples/kv_server/store.h"

namespace kv_server {

struct Client;

struct Popped {
  std::string key;
  std::string item;
};

// A client in BLPOP or BRPOP. The channel has no buffer, so an item leaves its list only for a
// client that is still waiting.
struct Popper {
  threadimp::Channel<Popped> channel;
  bool from_left;
};

struct Database {
  Store store;
  std::map<std::pair<std::string, uint64_t>, Popper> poppers;  // By key, and then by arrival.
  uint64_t arrivals = 0;
  std::map<std::string, std::set<Client*>> subscribers;
};

// It is on the heap, since publishers reach it while its own thread waits.
struct Client {
  struct Subscriptions {
    std::set<std::string> topics;
    threadimp::Event has_mail;
  };

  Client(Database& shared, const threadimp::Socket& socket) : database(shared), stream(socket) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    while (subscriptions) unsubscribe(*subscriptions->topics.begin());
  }

  void subscribe(const std::string& topic);
  void unsubscribe(const std::string& topic);

  Database& database;
  threadimp::Stream stream;
  std::unique_ptr<Subscriptions> subscriptions;  // Null while there are none.
  bool is_leaving = false;
};

// A connection's whole life.
void serve(Database* database, const threadimp::Socket& socket);

}  // namespace kv_server

#endif  // SAMPLES_KV_SERVER_CLIENT_H_
