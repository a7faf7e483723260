#include <sys/resource.h>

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
  const std::string page = ask(socket, "GET /stats HTTP/1.1\r\n\r\n").body;
  return std::stol(page.substr(page.find(name + ' ') + name.size()));
}

// Signals the server, and sees it close an idle connection. Returns one that is in mid-request.
Socket begin_drain(const RunningServer& server, int signal) {
  const Socket idle = server.connect();
  Socket busy = server.connect();
  ask(idle);
  ask(busy, kGet + std::string("GET / HT"));
  kill(server.pid(), signal);
  BOOST_CHECK_EQUAL(read_response(idle).status, 0);
  return busy;
}

// A request whose header has exactly this size.
std::string request_of(size_t size, size_t field_size) {
  std::string request = "GET / HTTP/1.1\r\n";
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
  const std::string post = "POST / HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const std::pair<std::string, const char*> cases[] = {
      {get + "HEAD /?a HTTP/1.1\r\n\r\nGET /none HTTP/1.1\r\n\r\n", "200 200 404 open"},
      {post + "Content-Length: 3\r\n\r\nabc\r\n" + get, "405 200 open"},
      {chunked + "3\r\nabc\r\n0\r\n\r\n" + get, "405 200 open"},
      {"GET / HTTP/1.0\r\n\r\n" + get, "200 close"},
      {"GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "200 open"},
      {"GET / HTTP/1.1\r\nConnection: close\r\n\r\n" + get, "200 close"},
      {get + "nonsense\r\n\r\n" + get, "200 400 close"},
      {"GET / HTTP/1.1\r\nno colon\r\n\r\n", "400 close"},
      {post + "Content-Length: -1\r\n\r\n", "400 close"},
      {post + "Transfer-Encoding: gzip\r\n\r\n" + get, "400 close"},
      {chunked + "zz\r\n", "400 close"},
      {post + "Content-Length: 2000000\r\n\r\n", "413 close"},
      {request_of(65'536, 100) + get, "200 200 open"},
      {request_of(65'536, 60'000), "200 open"},
      {request_of(65'537, 100), "431 close"},
      {request_of(65'537, 60'000), "431 close"},
      {"GET /" + std::string(70'000, 'x'), "431 close"},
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

BOOST_AUTO_TEST_CASE(a_connection_is_kept_alive_and_may_pipeline) {
  const RunningServer server(kProgram);
  const Socket client = server.connect();
  BOOST_CHECK_EQUAL(ask(client).body, kHello);
  std::string requests;
  for (int count = 0; count < 150; ++count)
    requests += kGet + std::string("GET /x HTTP/1.1\r\n\r\n");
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
  const RunningServer impatient(kProgram, {"--idle-timeout", "0.05"});
  BOOST_CHECK_EQUAL(read_response(impatient.connect()).status, 0);

  const RunningServer server(kProgram, {"--request-timeout", "0.3"});
  const Socket bystander = server.connect();
  const Socket dribbler = server.connect();
  dribbler.write_all("GET /");
  int dribbles = 0;
  for (; dribbles < 1000 && !dribbler.wait_readable(20ms); ++dribbles) dribbler.write_all("x");
  BOOST_CHECK_LT(dribbles, 1000);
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
  // Unoptimised and instrumented frames are larger; the benchmark has the true figure.
  BOOST_CHECK_LT((counter(observer, "bytes_held") - bytes) / 100, 4096);
}

BOOST_AUTO_TEST_CASE(workers_share_the_connections) {
  const RunningServer server(kProgram, {"--workers", "2"});
  std::vector<Socket> clients;
  while (clients.size() < 40) ask(clients.emplace_back(server.connect()));
  BOOST_CHECK_LT(counter(clients[0], "threads"), 41);
}

BOOST_AUTO_TEST_CASE(a_signal_drains_the_server) {
  for (const auto& [signal, workers] : {std::pair{SIGTERM, "1"}, std::pair{SIGINT, "2"}}) {
    RunningServer server(kProgram, {"--workers", workers});
    const Socket busy = begin_drain(server, signal);
    const Response last = ask(busy, "TP/1.1\r\n\r\n");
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
  std::string rest = "TP/1.1\r\n\r\n";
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
