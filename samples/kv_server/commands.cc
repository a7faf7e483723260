// Only a blocking pop ever waits, so every other command is atomic.

#include "samples/kv_server/commands.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <new>
#include <span>
#include <stdexcept>
#include <threadimp/select.hpp>

namespace kv_server {
namespace {

using namespace std::chrono_literals;
using Arguments = std::span<std::string>;

constexpr size_t kLargestBacklog = 32 << 20;
constexpr std::chrono::hours kLongestLife = 100 * 365 * 24h;

// The reply to a command that has changed nothing.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// `lower` is all small letters.
bool is_word(std::string_view word, std::string_view lower) {
  return std::ranges::equal(word, lower,
                            [](char given, char wanted) { return (given | 0x20) == wanted; });
}

int64_t integer_of(std::string_view text) {
  const std::optional<int64_t> number = parse_integer(text);
  if (!number) throw Refusal("ERR value is not an integer or out of range");
  return *number;
}

// Null if there is no such key.
template <typename Kind>
Kind* find(Client& client, const std::string& key) {
  Store::Entry* entry = client.database.store.find(key);
  if (entry != nullptr && !std::holds_alternative<Kind>(entry->value)) {
    throw Refusal("WRONGTYPE Operation against a key holding the wrong kind of value");
  }
  return entry != nullptr ? &std::get<Kind>(entry->value) : nullptr;
}

// ---- The connection ----

void echo(Client& client, Arguments arguments) { put_string(client.stream, arguments[0]); }

void ping(Client& client, Arguments arguments) {
  if (!client.subscriptions) {
    return arguments.empty() ? put_status(client.stream, "PONG") : echo(client, arguments);
  }
  put_array(client.stream, 2);
  put_string(client.stream, "pong");
  put_string(client.stream, arguments.empty() ? "" : arguments[0]);
}

void quit(Client& client, Arguments /*arguments*/) {
  put_status(client.stream, "OK");
  client.is_leaving = true;
}

// ---- Strings and keys ----

void get(Client& client, Arguments arguments) {
  const auto* text = find<std::string>(client, arguments[0]);
  put_string(client.stream,
             text != nullptr ? std::optional<std::string_view>(*text) : std::nullopt);
}

void set(Client& client, Arguments arguments) {
  std::optional<Clock::time_point> expiry;
  std::optional<bool> must_exist;
  for (auto option = arguments.begin() + 2; option != arguments.end(); ++option) {
    const bool in_seconds = is_word(*option, "ex");
    if ((in_seconds || is_word(*option, "px")) && !expiry && option + 1 != arguments.end()) {
      const std::chrono::milliseconds unit = in_seconds ? 1s : 1ms;
      const int64_t count = integer_of(*++option);
      if (count <= 0 || count > kLongestLife / unit) {
        throw Refusal("ERR invalid expire time in 'set' command");
      }
      expiry = Clock::now() + (count * unit);
    } else if ((is_word(*option, "nx") || is_word(*option, "xx")) && !must_exist) {
      must_exist = is_word(*option, "xx");
    } else {
      throw Refusal("ERR syntax error");
    }
  }
  Store& store = client.database.store;
  if (must_exist && *must_exist != (store.find(arguments[0]) != nullptr)) {
    return put_string(client.stream, std::nullopt);
  }
  store.set(arguments[0], std::move(arguments[1]), expiry);
  put_status(client.stream, "OK");
}

void incr(Client& client, Arguments arguments) {
  auto* text = find<std::string>(client, arguments[0]);
  const int64_t number = text != nullptr ? integer_of(*text) : 0;
  if (number == INT64_MAX) throw Refusal("ERR increment or decrement would overflow");
  if (text != nullptr) *text = std::to_string(number + 1);
  if (text == nullptr) client.database.store.set(arguments[0], "1");
  put_integer(client.stream, number + 1);
}

void del(Client& client, Arguments keys) {
  Store& store = client.database.store;
  int64_t count = 0;
  for (const std::string& key : keys)
    count += store.find(key) != nullptr && store.erase(key) ? 1 : 0;
  put_integer(client.stream, count);
}

void ttl(Client& client, Arguments arguments) {
  const Store::Entry* entry = client.database.store.find(arguments[0]);
  if (entry == nullptr || !entry->expiry) return put_integer(client.stream, entry ? -1 : -2);
  put_integer(client.stream, (*entry->expiry - Clock::now() + 500ms) / 1s);
}

void dbsize(Client& client, Arguments /*arguments*/) {
  put_integer(client.stream, static_cast<int64_t>(client.database.store.size()));
}

// ---- Lists ----

std::string& end_of(List& list, bool left) { return left ? list.front() : list.back(); }

// A list is never empty, so this is false if it has gone.
bool drop_end(Client& client, const std::string& key, List& list, bool left) {
  left ? list.pop_front() : list.pop_back();
  return !list.empty() || !client.database.store.erase(key);
}

template <bool kLeft>
void push(Client& client, Arguments arguments) {
  const std::string& key = arguments[0];
  List* list = find<List>(client, key);
  List items;
  for (std::string& item : arguments.subspan(1)) {
    items.insert(kLeft ? items.begin() : items.end(), std::move(item));
  }
  if (list == nullptr) list = &std::get<List>(client.database.store.set(key, List()).value);
  list->splice(kLeft ? list->begin() : list->end(), items);
  put_integer(client.stream, std::ssize(*list));

  auto& poppers = client.database.poppers;
  for (auto next = poppers.lower_bound({key, 0});
       next != poppers.end() && next->first.first == key;) {
    const auto [channel, left] = next->second;
    const auto status = channel.try_send(Popped{key, end_of(*list, left)});
    next = poppers.erase(next);
    if (status == threadimp::ChannelStatus::success && !drop_end(client, key, *list, left)) break;
  }
}

template <bool kLeft>
void pop(Client& client, Arguments arguments) {
  List* list = find<List>(client, arguments[0]);
  if (list == nullptr) return put_string(client.stream, std::nullopt);
  put_string(client.stream, end_of(*list, kLeft));
  drop_end(client, arguments[0], *list, kLeft);
}

void llen(Client& client, Arguments arguments) {
  const List* list = find<List>(client, arguments[0]);
  put_integer(client.stream, list != nullptr ? std::ssize(*list) : 0);
}

threadimp::Deadline deadline_of(std::string_view text) {
  double seconds = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
  if (error != std::errc() || end != text.end() || !(seconds >= 0)) {
    throw Refusal("ERR timeout is negative, not a float or out of range");
  }
  if (seconds == 0) return {};
  return std::chrono::duration<double>(seconds);
}

// Nothing if the time runs out or the client goes.
std::optional<Popped> await_push(Client& client, Arguments keys, bool left,
                                 threadimp::Deadline deadline) {
  struct Places {
    ~Places() {
      for (std::string& key : keys) database.poppers.erase({std::move(key), arrival});
    }
    Database& database;
    Arguments keys;
    uint64_t arrival;
  };
  const Places places{client.database, keys, ++client.database.arrivals};
  const Popper popper{threadimp::Channel<Popped>(), left};
  for (const std::string& key : keys)
    client.database.poppers.insert({{key, places.arrival}, popper});
  std::optional<Popped> popped;
  threadimp::select_for(
      deadline,
      threadimp::on_receive(popper.channel,
                            [&](std::optional<Popped> given) { popped = std::move(given); }),
      threadimp::on_ready(client.stream.descriptor(), POLLRDHUP,
                          [&] { client.is_leaving = true; }));
  return popped;
}

template <bool kLeft>
void blocking_pop(Client& client, Arguments arguments) {
  const threadimp::Deadline deadline = deadline_of(arguments.back());
  const Arguments keys = arguments.first(arguments.size() - 1);
  client.stream.rest();  // It may wait, so it comes before the look at the lists.
  const auto filled = std::ranges::find_if(
      keys, [&](const std::string& key) { return find<List>(client, key) != nullptr; });
  if (filled != keys.end()) {
    put_array(client.stream, 2);
    put_string(client.stream, *filled);
    return pop<kLeft>(client, {filled, 1});
  }
  const std::optional<Popped> popped = await_push(client, keys, kLeft, deadline);
  put_array(client.stream, popped ? 2 : -1);
  if (!popped) return;
  put_string(client.stream, popped->key);
  put_string(client.stream, popped->item);
}

// ---- Publishing ----

// A publisher never waits for a subscriber. False if this one is too far behind.
bool deliver(Client& subscriber, std::string_view topic, std::string_view message) try {
  if (subscriber.stream.queued() > kLargestBacklog) return false;
  put_array(subscriber.stream, 3);
  for (const std::string_view part : {std::string_view("message"), topic, message}) {
    put_string(subscriber.stream, part);
  }
  subscriber.subscriptions->has_mail.set();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void publish(Client& client, Arguments arguments) {
  const auto found = client.database.subscribers.find(arguments[0]);
  if (found == client.database.subscribers.end()) return put_integer(client.stream, 0);
  int64_t count = 0;
  for (Client* subscriber : found->second) {
    if (deliver(*subscriber, arguments[0], arguments[1])) {
      ++count;
    } else {
      shutdown(subscriber->stream.descriptor().native_handle(), SHUT_RDWR);  // Its thread will end.
    }
  }
  put_integer(client.stream, count);
}

void confirm(Client& client, std::string_view what, std::optional<std::string_view> topic) {
  put_array(client.stream, 3);
  put_string(client.stream, what);
  put_string(client.stream, topic);
  put_integer(client.stream, client.subscriptions ? std::ssize(client.subscriptions->topics) : 0);
}

void subscribe(Client& client, Arguments topics) {
  for (const std::string& topic : topics) {
    client.subscribe(topic);
    confirm(client, "subscribe", topic);
  }
}

void unsubscribe(Client& client, Arguments topics) {
  Words all;
  if (topics.empty() && client.subscriptions) {
    all.assign(client.subscriptions->topics.begin(), client.subscriptions->topics.end());
    topics = all;
  }
  if (topics.empty()) confirm(client, "unsubscribe", std::nullopt);
  for (const std::string& topic : topics) {
    client.unsubscribe(topic);
    confirm(client, "unsubscribe", topic);
  }
}

// ---- The table ----

struct Command {
  std::string_view name;
  void (*run)(Client& client, Arguments arguments);
  size_t least;
  size_t most;
  bool is_for_subscribers = false;
};

constexpr size_t kAny = SIZE_MAX;

constexpr auto kCommands = std::to_array<Command>({
    {"get", get, 1, 1},
    {"set", set, 2, kAny},
    {"incr", incr, 1, 1},
    {"del", del, 1, kAny},
    {"ttl", ttl, 1, 1},
    {"dbsize", dbsize, 0, 0},
    {"lpush", push<true>, 2, kAny},
    {"rpush", push<false>, 2, kAny},
    {"lpop", pop<true>, 1, 1},
    {"rpop", pop<false>, 1, 1},
    {"blpop", blocking_pop<true>, 2, kAny},
    {"brpop", blocking_pop<false>, 2, kAny},
    {"llen", llen, 1, 1},
    {"publish", publish, 2, 2},
    {"subscribe", subscribe, 1, kAny, true},
    {"unsubscribe", unsubscribe, 0, kAny, true},
    {"ping", ping, 0, 1, true},
    {"echo", echo, 1, 1},
    {"quit", quit, 0, 0, true},
});

}  // namespace

void execute(Client& client, Words& words) try {
  const Arguments arguments = std::span(words).subspan(1);
  const auto* command = std::ranges::find_if(
      kCommands, [&](const Command& each) { return is_word(words[0], each.name); });
  const auto refusal = [&](std::string message) {
    return Refusal(message.append(" '").append(words[0].substr(0, 128)).append("'"));
  };
  if (command == kCommands.end()) throw refusal("ERR unknown command");
  if (arguments.size() < command->least || arguments.size() > command->most) {
    throw refusal("ERR wrong number of arguments for");
  }
  if (client.subscriptions && !command->is_for_subscribers) {
    throw refusal("ERR a subscriber cannot use");
  }
  command->run(client, arguments);
} catch (const Refusal& refusal) {
  put_error(client.stream, refusal.what());
}

}  // namespace kv_server
