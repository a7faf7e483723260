// A swapped thread for each connection.

#include "samples/kv_server/client.h"

#include <chrono>
#include <exception>
#include <system_error>
#include <threadimp/select.hpp>

#include "samples/kv_server/commands.h"
#include "samples/kv_server/protocol.h"

namespace kv_server {
namespace {

// Past this, a client must take its replies before it is given more.
constexpr size_t kMostQueued = 64 << 10;

constexpr size_t kLargestKeptWord = 128;

// None of the next three is inlined, so that an idle thread's frames hold none of their locals.

// Answers the requests that have come. The stream sends the replies when it next has to wait.
[[gnu::noinline]] void answer_requests(Client& client) try {
  Words words;
  while (!client.is_leaving && !client.stream.buffered().empty()) {
    client.is_leaving = !read_request(client.stream, words);
    if (!client.is_leaving && !words.empty()) execute(client, words);
    // A string that is used again keeps its room, and may take that into the store.
    for (std::string& word : words) {
      if (word.capacity() > kLargestKeptWord) std::string().swap(word);
    }
    if (client.stream.queued() > kMostQueued) client.stream.flush();
  }
} catch (const ProtocolError& error) {
  put_error(client.stream, std::string("ERR Protocol error: ") + error.what());
  client.is_leaving = true;
}

// Sends on what publishers queue, until the subscriber has a request.
[[gnu::noinline]] void pass_on_mail(Client& client) {
  const threadimp::Event has_mail = client.subscriptions->has_mail;
  for (bool has_input = false; !has_input;) {
    has_mail.reset();
    threadimp::select(threadimp::on_input(client.stream, [&] { has_input = true; }),
                      threadimp::on_set(has_mail, [] {}));
  }
}

// Closing with input unread resets the connection, which can destroy the last reply.
[[gnu::noinline]] void hang_up(threadimp::Stream& stream, const threadimp::Socket& socket) {
  stream.flush();
  socket.shutdown();
  stream.set_deadline(std::chrono::seconds(1));
  while (!stream.peek().empty()) stream.read_exactly(stream.buffered().size());
}

}  // namespace

void Client::subscribe(const std::string& topic) {
  auto all = subscriptions ? nullptr : std::make_unique<Subscriptions>();
  (all ? all : subscriptions)->topics.insert(topic);
  if (all) subscriptions = std::move(all);
  database.subscribers[topic].insert(this);
}

void Client::unsubscribe(const std::string& topic) {
  if (!subscriptions) return;
  if (const auto found = database.subscribers.find(topic); found != database.subscribers.end()) {
    found->second.erase(this);
    if (found->second.empty()) database.subscribers.erase(found);
  }
  subscriptions->topics.extract(topic);
  if (subscriptions->topics.empty()) subscriptions.reset();
}

void serve(Database* database, const threadimp::Socket& socket) try {
  const auto client = std::make_unique<Client>(*database, socket);
  for (std::error_code error; !client->is_leaving; answer_requests(*client)) {
    if (client->subscriptions) pass_on_mail(*client);
    if (client->stream.peek(error).empty()) return;
  }
  hang_up(client->stream, socket);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // A lack of memory, or a reset in the middle of a reply, ends this connection and no other.
}

}  // namespace kv_server
