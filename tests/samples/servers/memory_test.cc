// The servers when memory runs out.

#include <poll.h>
#include <sys/resource.h>

#include <fstream>
#include <system_error>

#include "tests/samples/servers/running_server.h"

namespace {

using threadimp::Socket;

constexpr size_t kMostClients = 5000;

rlim_t kibibytes_of(pid_t server, const std::string& field) {
  std::ifstream status("/proc/" + std::to_string(server) + "/status");
  for (std::string word; status >> word && word != field;) {
  }
  rlim_t kibibytes = 0;
  BOOST_REQUIRE(status >> kibibytes);
  return kibibytes;
}

// Lets the server get no more memory while it exists.
class Shortage {
 public:
  explicit Shortage(pid_t server) : server_(server) {
    prlimit(server, RLIMIT_AS, nullptr, &before_);
    const rlimit present{kibibytes_of(server, "VmSize:") << 10, before_.rlim_max};
    BOOST_REQUIRE_EQUAL(prlimit(server, RLIMIT_AS, &present, nullptr), 0);
  }
  Shortage(const Shortage&) = delete;
  ~Shortage() { prlimit(server_, RLIMIT_AS, &before_, nullptr); }

 private:
  pid_t server_;
  rlimit before_{};
};

struct ManyDescriptors {
  ManyDescriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
};

bool gets_page(const Socket& client) try {
  client.write_all("GET / HTTP/1.1\r\nHost: test\r\n\r\n", kAmple);
  return read_until(client, "world!\n").ends_with("world!\n");
} catch (const std::system_error&) {
  return false;
}

bool is_greeted(const Socket& guest) { return read_until(guest, "\n").starts_with("* you are"); }

bool gets_pong(const Socket& client) try {
  client.write_all("PING\r\n", kAmple);
  return read_until(client, "\n") == "+PONG\r\n";
} catch (const std::system_error&) {
  return false;
}

bool has_been_shed(const Socket& client) {
  pollfd request{client.native_handle(), POLLRDHUP, 0};
  return poll(&request, 1, 0) > 0;
}

// Connects until several have been turned away, and returns the others. A server that `sheds` older
// clients may always have room for a newcomer, so there those count too.
std::vector<Socket> exhaust(const RunningServer& server, bool (*is_served)(const Socket&),
                            bool sheds = false) {
  const Shortage shortage(server.pid());
  std::vector<Socket> clients;
  for (int refused = 0; refused < 10;) {
    BOOST_REQUIRE_LT(clients.size(), kMostClients);
    if (!is_served(clients.emplace_back(server.connect()))) {
      clients.pop_back();
      ++refused;
    } else if (sheds && clients.size() % 1000 == 0) {
      refused += static_cast<int>(std::erase_if(clients, has_been_shed));
    }
  }
  return clients;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lack_of_memory, ManyDescriptors)

BOOST_AUTO_TEST_CASE(the_http_server_turns_newcomers_away_and_goes_on) {
  const RunningServer server("samples/http_server/http_server");
  const Socket first = server.connect();
  BOOST_REQUIRE(gets_page(first));
  const std::vector<Socket> others = exhaust(server, gets_page);
  BOOST_CHECK(gets_page(first));
  BOOST_CHECK(gets_page(server.connect()));
}

// A thread that waits in the middle of a request holds its buffer, and an idle one does not.
BOOST_AUTO_TEST_CASE(the_http_server_sheds_stalled_requests_and_goes_on) {
  const RunningServer server("samples/http_server/http_server");
  const Socket idle = server.connect();
  BOOST_REQUIRE(gets_page(idle));
  std::vector<Socket> clients;
  while (clients.size() < 2500) BOOST_REQUIRE(gets_page(clients.emplace_back(server.connect())));
  const Shortage shortage(server.pid());
  for (const Socket& client : clients) client.write_all("GET / HT", kAmple);
  BOOST_CHECK(clients.back().wait_readable(kAmple));
  clients.clear();
  // Until the server has seen those go, it may have no memory even to answer.
  bool recovered = false;
  for (const threadimp::Deadline deadline = kAmple; !recovered && deadline.timeout() > 0;) {
    recovered = gets_page(server.connect());
  }
  BOOST_CHECK(recovered);
  BOOST_CHECK(gets_page(idle));
}

BOOST_AUTO_TEST_CASE(the_chat_server_turns_guests_away_and_goes_on) {
  const RunningServer server("samples/chat_server/chat_server");
  BOOST_REQUIRE(is_greeted(server.connect()));
  const std::vector<Socket> others = exhaust(server, is_greeted, /*sheds=*/true);
  BOOST_CHECK(is_greeted(server.connect()));
}

BOOST_AUTO_TEST_CASE(the_key_value_server_turns_newcomers_away_and_goes_on) {
  const RunningServer server("samples/kv_server/kv_server");
  const Socket first = server.connect();
  BOOST_REQUIRE(gets_pong(first));
  const std::vector<Socket> others = exhaust(server, gets_pong);
  BOOST_CHECK(gets_pong(first));
  BOOST_CHECK(gets_pong(server.connect()));
}

BOOST_AUTO_TEST_CASE(the_key_value_server_keeps_nothing_of_large_requests_in_a_pipeline) {
  const RunningServer server("samples/kv_server/kv_server");
  const Socket client = server.connect();
  const std::string large =
      "*3\r\n$7\r\nPUBLISH\r\n$1\r\nt\r\n$1000000\r\n" + std::string(1'000'000, 'x') + "\r\n";
  for (int key = 100; key < 200; ++key) {
    client.write_all(large + "*3\r\n$3\r\nSET\r\n$3\r\n" + std::to_string(key) + "\r\n$1\r\nv\r\n",
                     kAmple);
  }
  client.write_all("DBSIZE\r\n");
  BOOST_REQUIRE(read_until(client, ":100\r\n").ends_with(":100\r\n"));
  BOOST_CHECK_LT(kibibytes_of(server.pid(), "VmRSS:"), 30'000);
}

BOOST_AUTO_TEST_SUITE_END()
