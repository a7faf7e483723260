// The sample key-value server beside redis-server with no persistence.
//
// Each runs afresh on one processor, and redis-benchmark on another, with 50 connections over
// loopback, 10,000 keys and values of 32 bytes. redis-benchmark works as hard as a server, so it
// may set the pace. The server's processor time for each request does not depend on that.
//
// Memory is the growth of the server's anonymous resident memory from one connection to 5,000 more,
// each of which has had one reply. It is read once redis-server has trimmed its buffers and given
// their pages back, which takes it down to a fifth.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <threadimp/stream.hpp>
#include <vector>

#include "tests/bench/harness.h"
#include "tests/bench/server_process.h"

namespace {

using namespace std::chrono_literals;
using threadimp::Socket;
using Start = void (*)(const std::string& port);

constexpr int kIdleConnections = 5000;

void start_ours(const std::string& port) {
  const auto programs = std::filesystem::canonical("/proc/self/exe").parent_path() / "../../..";
  execl((programs / "samples/kv_server/kv_server").c_str(), "kv_server", "--listen",
        ("127.0.0.1:" + port).c_str(), nullptr);
}

// Its folder is one where it can find no old snapshot to load.
void start_redis(const std::string& port) {
  execlp("redis-server", "redis-server", "--bind", "127.0.0.1", "--port", port.c_str(), "--save",
         "", "--appendonly", "no", "--dir", "/proc", nullptr);
}

class Server {
 public:
  explicit Server(Start start)
      : process([&] {
          dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
          start(port);
        }) {
    std::error_code error;
    for (int tries = 0; !Socket::connect(address, 1s, error); ++tries) {
      if (tries == 1000) throw std::runtime_error("a server has not started");
      std::this_thread::sleep_for(10ms);
    }
  }

  const std::string address = Socket::listen("127.0.0.1:0").local_address();
  const std::string port = address.substr(address.find(':') + 1);
  const bench::ServerProcess process;
};

struct Load {
  double thousand_sets_a_second;
  double thousand_gets_a_second;
  double microseconds_per_request;
};

Load load(Start start, int pipeline, int requests) {
  const Server server(start);
  const double before = server.process.processor_microseconds();
  const std::string report =
      bench::output_of("redis-benchmark -h 127.0.0.1 -p " + server.port +
                       " -t set,get -c 50 -r 10000 -d 32 --csv -P " + std::to_string(pipeline) +
                       " -n " + std::to_string(requests) + " 2>&1");
  const auto rate = [&](const std::string& start_of_line) {
    const size_t place = report.find(start_of_line);
    if (place == std::string::npos) throw std::runtime_error("redis-benchmark said:\n" + report);
    return std::stod(report.substr(place + start_of_line.size())) / 1000;
  };
  return {rate(R"("SET",")"), rate(R"("GET",")"),
          (server.process.processor_microseconds() - before) / (2.0 * requests)};
}

void compare_under_load(const bench::Suite& suite, const std::string& title, int pipeline,
                        int requests) {
  // The three rows share their runs: whichever first needs a run makes it.
  std::map<Start, std::vector<Load>> runs;
  const auto row = [&](const char* name, const char* unit, double Load::* figure,
                       std::optional<bench::Target> target) {
    const auto side = [&](Start start) {
      return [&, start, next = size_t{0}]() mutable {
        if (next == runs[start].size()) runs[start].push_back(load(start, pipeline, requests));
        return runs[start][next++].*figure;
      };
    };
    suite.compare(title + name, unit, side(start_ours),
                  {{"redis-server", side(start_redis), target}}, 5);
  };
  row(", GETs a second", "k/s", &Load::thousand_gets_a_second, bench::at_least(1.0));
  row(", SETs a second", "k/s", &Load::thousand_sets_a_second, bench::at_least(1.0));
  row(", server time per request", "us", &Load::microseconds_per_request, {});
}

double bytes_per_idle_connection(Start start) {
  const Server server(start);
  std::vector<Socket> clients;
  const auto add_client = [&] {
    threadimp::Stream stream(clients.emplace_back(Socket::connect(server.address)));
    stream.queue("*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n");
    if (stream.read_line(9) != "$-1") throw std::runtime_error("no reply");
  };
  add_client();
  const double before = server.process.anonymous_bytes();
  for (int count = 0; count < kIdleConnections; ++count) add_client();
  if (start == start_redis) {
    std::this_thread::sleep_for(6s);
    // Left alone, its allocator would give those pages back within half a minute.
    threadimp::Stream stream(clients.front());
    stream.queue("MEMORY PURGE\r\n");
    if (stream.read_line(99) != "+OK") throw std::runtime_error("redis-server has not purged");
  }
  return (server.process.anonymous_bytes() - before) / kIdleConnections;
}

}  // namespace

int main(int argc, char** argv) try {
  const bench::Suite suite("Key-value server", argc, argv);
  bench::pin(false);
  compare_under_load(suite, "plain", 1, 50'000);
  compare_under_load(suite, "16 to a pipeline", 16, 400'000);
  bench::allow_connections(kIdleConnections);
  suite.compare(
      "memory per idle client", "B", [] { return bytes_per_idle_connection(start_ours); },
      {{"redis-server", [] { return bytes_per_idle_connection(start_redis); },
        bench::at_most(0.5)}},
      1);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kv: %s\n", error.what());
  return 1;
}
