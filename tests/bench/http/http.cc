// The sample HTTP server with one worker, beside the same handler and parser on asynchronous
// Boost.Asio and on a bare epoll loop.
//
// Each server runs in a fresh child on one processor, and wrk with one thread on another, asking
// for / over loopback with keep-alive. The servers take turns, and each figure is the median of
// their runs. A run includes making its connections, which shows in the p99 at 10,000.
//
// wrk works about as hard as a server, so it may set the pace. The server's processor time for each
// request, user and system, does not depend on that.
//
// Memory is the growth of the server's anonymous resident memory from one connection to 10,000
// more, each of which has had one response. For that row the Asio server waits for readiness
// before it reads, as ours does, so that neither holds a buffer. Under load it keeps a read
// pending.

#include <array>
#include <cstdio>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <threadimp/thread.hpp>
#include <vector>

#include "samples/http_server/server.h"
#include "tests/bench/harness.h"
#include "tests/bench/http/peers.h"
#include "tests/bench/server_process.h"

namespace {

using Serve = void (*)(int listener);

constexpr int kManyConnections = 10'000;

void serve_with_threads(int listener) {
  static const http_server::Settings settings;
  threadimp::spawn([listener] { serve(threadimp::Socket(listener), settings); }).join();
}

class Server : public bench::ServerProcess {
 public:
  explicit Server(Serve serve,
                  const threadimp::Socket& listener = threadimp::Socket::listen("127.0.0.1:0"))
      : ServerProcess([&] { serve(listener.release()); }), address_(listener.local_address()) {}

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  std::string address_;
};

struct Load {
  double thousands_per_second = 0;
  double p99_milliseconds = 0;
  double microseconds_per_request = 0;
};

Load load(Serve serve, int connections, int seconds) {
  const Server server(serve);
  const std::string report =
      bench::output_of("wrk --latency -t1 -c" + std::to_string(connections) + " -d" +
                       std::to_string(seconds) + " http://" + server.address() + "/");
  Load result;
  std::istringstream words(report);
  for (std::string word, previous; words >> word; previous = word) {
    if (word == "errors:" || word == "Non-2xx")
      throw std::runtime_error("wrk saw errors:\n" + report);
    if (word == "requests") {
      result.microseconds_per_request = server.processor_microseconds() / std::stod(previous);
    } else if (previous == "Requests/sec:") {
      result.thousands_per_second = std::stod(word) / 1000;
    } else if (previous == "99%") {
      const double scale = word.ends_with("us") ? 1e-3 : (word.ends_with("ms") ? 1 : 1e3);
      result.p99_milliseconds = std::stod(word) * scale;
    }
  }
  return result;
}

void compare_under_load(const bench::Suite& suite, int connections, int seconds, int repeats) {
  // The three rows share their runs: whichever first needs a run makes it.
  std::map<Serve, std::vector<Load>> runs;
  const auto row = [&](const char* name, const char* unit, double Load::* figure,
                       std::optional<bench::Target> for_asio,
                       std::optional<bench::Target> for_epoll) {
    const auto side = [&](Serve serve) {
      return [&, serve, next = size_t{0}]() mutable {
        if (next == runs[serve].size()) runs[serve].push_back(load(serve, connections, seconds));
        return runs[serve][next++].*figure;
      };
    };
    suite.compare(std::to_string(connections) + " connections, " + name, unit,
                  side(serve_with_threads),
                  {{"Boost.Asio", side(serve_with_asio), for_asio},
                   {"bare epoll", side(serve_with_epoll), for_epoll}},
                  repeats);
  };
  row("requests a second", "k/s", &Load::thousands_per_second, bench::at_least(1.0),
      bench::at_least(0.9));
  row("p99 latency", "ms", &Load::p99_milliseconds, {}, {});
  row("server time per request", "us", &Load::microseconds_per_request, {}, {});
}

double bytes_per_idle_connection(Serve serve) {
  const Server server(serve);
  // In a child, so that this process never has a scheduler for later servers to inherit.
  return bench::in_child([&server] {
    std::vector<threadimp::Socket> clients;
    const auto add_client = [&] {
      clients.push_back(threadimp::Socket::connect(server.address()));
      clients.back().write_all("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
      std::array<char, 256> response{};
      if (clients.back().read(response) == 0) throw std::runtime_error("no response");
    };
    add_client();
    const double before = server.anonymous_bytes();
    for (int count = 0; count < kManyConnections; ++count) add_client();
    return (server.anonymous_bytes() - before) / kManyConnections;
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const bench::Suite suite("HTTP server", argc, argv);
  bench::pin(false);
  compare_under_load(suite, 100, 1, 5);

  bench::allow_connections(kManyConnections);
  compare_under_load(suite, kManyConnections, 2, 3);

  const auto memory = [](Serve serve) {
    return [serve] { return bytes_per_idle_connection(serve); };
  };
  const char* name = "user memory per idle connection";
  const auto sizes = suite.compare(
      name, "B", memory(serve_with_threads),
      {{"Boost.Asio", memory(serve_with_lean_asio)}, {"bare epoll", memory(serve_with_epoll)}}, 1);
  suite.figure(
      std::string(name) + ", alone", "B", [&] { return sizes.front().median; },
      bench::at_most(1024));
} catch (const std::exception& error) {
  std::fprintf(stderr, "http: %s\n", error.what());
  return 1;
}
