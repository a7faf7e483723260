#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <ctime>
#include <random>

#include "samples/http_server/http.h"
#include "tests/samples/servers/running_server.h"
#include "tests/support/child.h"

namespace {

using namespace std::chrono_literals;
using threadimp::Socket;

constexpr const char* kProgram = "samples/http_server/http_server";
constexpr const char* kGet = "GET / HTTP/1.1\r\nHost: test\r\n\r\n";
constexpr const char* kHello = "Hello, world!\n";

struct Response {
  int status = 0;  // 0 at the end of the input.
  std::string header;
  std::string body;
};

Response read_response(const Socket& socket) {
  Response response{0, read_until(socket, "\r\n\r\n"), ""};
  if (response.header.empty()) return response;
  response.status = std::stoi(response.header.substr(9));
  response.body.resize(std::stoi(response.header.substr(response.header.find("Length:") + 7)));
  BOOST_REQUIRE_EQUAL(socket.read_all(response.body, kAmple), response.body.size());
  return response;
}

Response ask(const Socket& socket, std::string_view request = kGet) {
  socket.write_all(request, kAmple);
  return read_response(socket);
}

long counter(const Socket& socket, const std::string& name) {
  const std::string page = ask(socket, "GET /stats HTTP/1.1\r\nHost: test\r\n\r\n").body;
  return std::stol(page.substr(page.find(name + ' ') + name.size()));
}

// Signals the server, and sees it close an idle connection. Returns one that is in mid-request.
Socket begin_drain(const RunningServer& server, int signal) {
  const Socket idle = server.connect();
  Socket busy = server.connect();
  BOOST_REQUIRE_EQUAL(ask(idle).status, 200);
  BOOST_REQUIRE_EQUAL(ask(busy, kGet + std::string("GET / HT")).status, 200);
  kill(server.pid(), signal);
  BOOST_CHECK_EQUAL(read_response(idle).status, 0);
  return busy;
}

// A request whose header has exactly this size.
std::string request_of(size_t size, size_t field_size) {
  std::string request = "GET / HTTP/1.1\r\nHost: test\r\n";
  while (request.size() + (2 * field_size) < size) {
    request += "X: " + std::string(field_size - 5, 'x') + "\r\n";
  }
  return request + "X: " + std::string(size - request.size() - 7, 'x') + "\r\n\r\n";
}

// The status of each response, when the input comes in pieces of up to `piece` bytes.
std::string statuses_for(std::string_view input, size_t piece, std::mt19937& random) {
  http_server::Conversation conversation;
  std::string output;
  while (!input.empty()) {
    const std::string_view part = input.substr(0, 1 + (random() % piece));
    conversation.receive(part, output);
    input.remove_prefix(part.size());
  }
  std::string statuses;
  for (size_t at = 0; (at = output.find("HTTP/1.1 ", at)) != std::string::npos; ++at) {
    statuses += output.substr(at + 9, 4);
  }
  return statuses + (conversation.is_over() ? "close" : "open");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(http_server_sample)

BOOST_AUTO_TEST_CASE(responses_do_not_depend_on_how_the_input_is_cut) {
  const std::string get = kGet;
  const std::string head = "GET / HTTP/1.1\r\nHost: test\r\n";
  const auto get_of = [](const std::string& target, const std::string& host = "test") {
    return "GET " + target + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
  };
  const std::string post = "POST / HTTP/1.1\r\nHost: test\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const std::pair<std::string, const char*> cases[] = {
      {get + "HEAD /?a HTTP/1.1\r\nHost: test\r\n\r\nGET /none HTTP/1.1\r\nHost: test\r\n\r\n",
       "200 200 404 open"},
      {post + "Content-Length: 3\r\n\r\nabc\r\n" + get, "405 200 open"},
      {chunked + "3\r\nabc\r\n0\r\n\r\n" + get, "405 200 open"},
      {"GET / HTTP/1.0\r\n\r\n" + get, "200 close"},
      {"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "200 open"},
      {head + "Connection: close\r\n\r\n" + get, "200 close"},
      {get + "nonsense\r\n\r\n" + get, "200 400 close"},
      {head + "no colon\r\n\r\n", "400 close"},
      {post + "Content-Length: -1\r\n\r\n", "400 close"},
      {post + "Transfer-Encoding: gzip\r\n\r\n" + get, "400 close"},
      {chunked + "0\r\n\r\n" + get, "405 200 open"},
      {chunked + "zz\r\n", "400 close"},
      {post + "Content-Length: 2000000\r\n\r\n", "413 close"},
      {request_of(65'536, 100) + get, "200 200 open"},
      {request_of(65'536, 60'000), "200 open"},
      {request_of(65'537, 100), "431 close"},
      {request_of(65'537, 60'000), "431 close"},
      {"GET /" + std::string(70'000, 'x'), "414 close"},
      {head + "X: " + std::string(70'000, 'x'), "431 close"},
      {"GET / HTTP/1.1\r\n\r\n" + get, "400 close"},
      {head + "Host: test\r\n\r\n", "400 close"},
      {"GET / HTTP/1.0\r\nHost: a\r\nHost: b\r\n\r\n", "400 close"},
      {get_of("/", "") + get_of("/", "[::1]:80") + get_of("/", "a-b.c:"), "200 200 200 open"},
      {get_of("/", "a b"), "400 close"},
      {get_of("/", "a/b"), "400 close"},
      {get_of("/", "a:b"), "400 close"},
      {get_of("/", "[::1"), "400 close"},
      {get_of("http://a/") + get_of("HTTP://a:80?b/c") + get_of("http://a/stats") +
           get_of("http://a/none"),
       "200 200 200 404 open"},
      {get_of("http:///") + get_of("http://user@a/") + get_of("stats") + get_of("*") +
           get_of("https://a/"),
       "400 400 400 400 421 open"},
      {"POST / HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
       "400 close"},
      {post + "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n", "400 close"},
      {post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", "400 close"},
      {post + "Transfer-Encoding: chunked, gzip\r\n\r\n", "400 close"},
      {post + "Transfer-Encoding: gzip, chunked\r\n\r\n", "501 close"},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400 close"},
      {post + "Content-Length: +1\r\n\r\na", "400 close"},
      {post + "Content-Length:\r\n\r\n", "400 close"},
      {post + "Content-Length: 18446744073709551617\r\n\r\na", "400 close"},
      {chunked + "10000000000000001\r\na\r\n0\r\n\r\n", "400 close"},
      {chunked + "0\r\nHost: other\r\nConnection: close\r\n\r\n" + get, "405 200 open"},
      {head + "X : y\r\n\r\n", "400 close"},
      {head + "X: a\rb\r\n\r\n", "400 close"},
      {head + std::string("X: a\0b\r\n\r\n", 10), "400 close"},
      {"GET / HTTP/1.1\r\n Host: test\r\n\r\n", "400 close"},
      {"BREW" + get.substr(3) + get, "501 200 open"},
      {head + "If-Match: \"a\"\r\n\r\n" + head + "If-Match: *\r\n\r\n", "412 200 open"},
      {head + "If-None-Match: *\r\n\r\n" + head + "If-None-Match: \"a\"\r\n\r\n", "304 200 open"},
      {post + "Expect: 100-Continue\r\nContent-Length: 3\r\n\r\nab", "100 open"},
      {post + "Expect: 100-continue\r\nContent-Length: 2000000\r\n\r\n", "413 close"},
      {head + "Expect: 100-continue\r\n\r\n", "200 open"},
      {"POST / HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n", "open"},
      {chunked + "1;" + std::string(70'000, 'x'), "431 close"}};
  std::mt19937 random(1);
  for (const auto& [input, expected] : cases) {
    for (const size_t piece :
         {input.size() < 1000 ? 1 : 2000, input.size() < 1000 ? 9 : 8000, 1'000'000}) {
      BOOST_TEST_INFO(input.substr(0, 80) << " in pieces of " << piece);
      BOOST_CHECK_EQUAL(statuses_for(input, piece, random), expected);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_request_spoils_no_earlier_response) {
  const std::string post =
      "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
      "1;a=\"b\"\r\nx\r\n0\r\nX: y\r\n\r\n";
  const std::string_view damage = "\r\n0 ;:\"x";
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string input = post;
    for (int count = 0; count < 2; ++count) {
      input.replace(random() % input.size(), random() % 12, random() % 2, damage[random() % 8]);
    }
    BOOST_TEST_INFO(input);
    BOOST_REQUIRE(statuses_for(kGet + input, 1 + (round % 9), random).starts_with("200 "));
  }
}

BOOST_AUTO_TEST_CASE(a_client_that_waits_is_asked_for_its_body) {
  const RunningServer server(kProgram);
  const Socket client = server.connect();
  client.write_all(
      "PUT / HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  BOOST_CHECK_EQUAL(read_until(client, "\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  BOOST_CHECK_EQUAL(ask(client, "ab").status, 405);
  BOOST_CHECK_EQUAL(ask(client).body, kHello);
}

BOOST_AUTO_TEST_CASE(each_response_has_the_present_date_and_only_a_get_a_body) {
  for (const char* request :
       {"HEAD / HTTP/1.0\r\n\r\n", "GET / HTTP/1.0\r\nIf-None-Match: *\r\n\r\n"}) {
    const time_t before = time(nullptr);
    std::string output;
    http_server::Conversation().receive(request, output);
    BOOST_CHECK(output.ends_with("Content-Length: 14\r\n\r\n"));
    tm parts{};
    BOOST_REQUIRE(strptime(output.substr(output.find("Date:")).c_str(),
                           "Date: %a, %d %b %Y %H:%M:%S GMT\r\n", &parts) != nullptr);
    const time_t date = timegm(&parts);
    BOOST_CHECK(date >= before && date <= time(nullptr));
    while (time(nullptr) == date) usleep(20'000);
  }
}

BOOST_AUTO_TEST_CASE(a_connection_is_kept_alive_and_may_pipeline) {
  const RunningServer server(kProgram);
  const Socket client = server.connect();
  BOOST_CHECK_EQUAL(ask(client).body, kHello);
  std::string requests;
  for (int count = 0; count < 150; ++count)
    requests += kGet + std::string("GET /x HTTP/1.1\r\nHost: test\r\n\r\n");
  client.write_all(requests);
  for (int count = 0; count < 300; ++count) {
    BOOST_REQUIRE_EQUAL(read_response(client).status, count % 2 == 0 ? 200 : 404);
  }
}

BOOST_AUTO_TEST_CASE(bad_requests_are_refused_and_others_go_on) {
  const RunningServer server(kProgram);
  const Socket bystander = server.connect();
  for (const auto& [request, status] : {std::pair{std::string("nonsense\r\n\r\n"), 400},
                                        std::pair{request_of(300'000, 100), 431}}) {
    const Socket client = server.connect();
    BOOST_CHECK_EQUAL(ask(client, request).status, status);
    BOOST_CHECK_EQUAL(read_response(client).status, 0);
  }
  server.connect().write_all(kGet);  // It hangs up without reading.
  BOOST_CHECK_EQUAL(ask(bystander).body, kHello);
}

BOOST_AUTO_TEST_CASE(idle_and_stalled_clients_are_closed) {
  using Clock = std::chrono::steady_clock;
  const RunningServer impatient(kProgram, {"--idle-timeout", "0.2"});
  Clock::time_point start = Clock::now();
  BOOST_CHECK_EQUAL(read_response(impatient.connect()).status, 0);
  BOOST_CHECK(Clock::now() - start >= 200ms);

  const RunningServer server(kProgram, {"--request-timeout", "0.3"});
  const Socket bystander = server.connect();
  const Socket dribbler = server.connect();
  start = Clock::now();
  dribbler.write_all("GET /");
  // The server may close between a wait and the next byte.
  const auto dribble = [&] { return send(dribbler.native_handle(), "x", 1, MSG_NOSIGNAL) == 1; };
  int dribbles = 0;
  while (dribbles < 1000 && !dribbler.wait_readable(20ms) && dribble()) ++dribbles;
  BOOST_CHECK_LT(dribbles, 1000);
  BOOST_CHECK(Clock::now() - start >= 300ms);
  char reply = 0;
  const ssize_t size = recv(dribbler.native_handle(), &reply, 1, MSG_DONTWAIT);
  BOOST_CHECK(size == 0 || (size < 0 && errno == ECONNRESET));
  BOOST_CHECK_EQUAL(ask(bystander).body, kHello);
}

BOOST_AUTO_TEST_CASE(stats_count_a_thread_for_each_connection_and_no_buffer) {
  const RunningServer server(kProgram);
  const Socket observer = server.connect();
  const long threads = counter(observer, "threads");
  const long bytes = counter(observer, "bytes_held");
  std::vector<Socket> clients;
  while (clients.size() < 100) ask(clients.emplace_back(server.connect()));
  BOOST_CHECK_EQUAL(counter(observer, "threads"), threads + 100);
  const long each = (counter(observer, "bytes_held") - bytes) / 100;
  BOOST_CHECK_GT(each, 0);
  // The red zones in AddressSanitizer's frames alone outweigh the server's buffer.
  if (dlsym(RTLD_DEFAULT, "__asan_init") == nullptr) BOOST_CHECK_LT(each, 4096);
}

BOOST_AUTO_TEST_CASE(workers_share_the_connections) {
  const RunningServer server(kProgram, {"--workers", "2"});
  std::vector<Socket> clients;
  while (clients.size() < 60) ask(clients.emplace_back(server.connect()));
  // A newcomer changes the count only for those on its worker.
  const auto counts = [&] {
    std::vector<long> all;
    for (size_t index = 0; index < 60; ++index) all.push_back(counter(clients[index], "threads"));
    return all;
  };
  const std::vector<long> before = counts();
  ask(clients.emplace_back(server.connect()));
  const std::vector<long> after = counts();
  int neighbours = 0;
  for (size_t index = 0; index < 60; ++index) neighbours += after[index] != before[index];
  BOOST_CHECK(neighbours > 0 && neighbours < 60);
}

BOOST_AUTO_TEST_CASE(a_signal_drains_the_server) {
  for (const auto& [signal, workers] : {std::pair{SIGTERM, "1"}, std::pair{SIGINT, "2"}}) {
    RunningServer server(kProgram, {"--workers", workers});
    const Socket busy = begin_drain(server, signal);
    const Response last = ask(busy, "TP/1.1\r\nHost: test\r\n\r\n");
    BOOST_CHECK_EQUAL(last.body, kHello);
    BOOST_CHECK(last.header.find("Connection: close") != std::string::npos);
    busy.close();
    BOOST_CHECK_EQUAL(server.await_status(), 0);
  }
}

BOOST_AUTO_TEST_CASE(a_drain_does_not_reset_a_client_that_has_sent_more) {
  RunningServer server(kProgram);
  const Socket busy = begin_drain(server, SIGTERM);
  // The server's first read ends between two requests, and leaves input behind.
  std::string rest = "TP/1.1\r\nHost: test\r\n\r\n";
  while (rest.size() < 10'000) rest += "\r\n";
  BOOST_CHECK_EQUAL(ask(busy, rest).body, kHello);
  BOOST_CHECK_EQUAL(read_response(busy).status, 0);
  busy.close();
  BOOST_CHECK_EQUAL(server.await_status(), 0);
}

BOOST_AUTO_TEST_CASE(running_out_of_descriptors_neither_spins_nor_ends_it) {
  const RunningServer server(kProgram);
  const Socket first = server.connect();
  ask(first);
  const rlimit few{24, 24};
  BOOST_REQUIRE_EQUAL(prlimit(server.pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  std::vector<Socket> clients;
  while (clients.size() < 40) clients.push_back(server.connect());
  clients.back().write_all(kGet);
  BOOST_CHECK_EQUAL(ask(first).body, kHello);

  clockid_t clock = 0;
  clock_getcpuclockid(server.pid(), &clock);
  const auto seconds_used = [clock] {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + (time.tv_nsec / 1e9);
  };
  const double before = seconds_used();
  BOOST_CHECK(!clients.back().wait_readable(300ms));
  BOOST_CHECK_LT(seconds_used() - before, 0.06);

  clients.erase(clients.begin(), clients.end() - 1);
  BOOST_CHECK_EQUAL(read_response(clients.back()).body, kHello);
}

BOOST_AUTO_TEST_CASE(options_are_explained_and_checked) {
  BOOST_CHECK(support::run_program({kProgram, "--help"}).out.find("127.0.0.1:8080") !=
              std::string::npos);
  const RunningServer server(kProgram);
  const std::array<std::string, 3> mistakes[] = {{"--listen", server.address(), "in use"},
                                                 {"--listen", "nowhere", "nowhere"},
                                                 {"--workers", "0", "--workers"},
                                                 {"--idle-timeout", "0", "timeout"}};
  for (const auto& [option, value, cause] : mistakes) {
    const support::Outcome outcome = support::run_program({kProgram, option, value});
    BOOST_CHECK_EQUAL(outcome.status, 1);
    BOOST_CHECK_MESSAGE(outcome.err.find(cause) != std::string::npos, outcome.err);
  }
}

BOOST_AUTO_TEST_SUITE_END()
