#include <sys/socket.h>

#include <algorithm>
#include <random>
#include <threadimp/thread.hpp>

#include "tests/samples/servers/running_server.h"
#include "tests/support/child.h"

namespace {

using namespace std::chrono_literals;
using threadimp::Socket;
using Words = std::vector<std::string>;

std::string array_of(const Words& words) {
  std::string text = '*' + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) {
    text += '$' + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
  return text;
}

// As many bytes as `expected` has, which they should equal.
void expect(const Socket& client, const std::string& expected) {
  std::string reply(expected.size(), 0);
  reply.resize(client.read_all(reply, kAmple));
  BOOST_TEST(reply == expected);
}

struct Server : RunningServer {
  Server() : RunningServer("samples/kv_server/kv_server") {}

  [[nodiscard]] std::string run(const std::string& program, Words words) const {
    words.insert(words.begin(), {program, "-h", "127.0.0.1", "-p", port});
    const support::Outcome outcome = support::run_program(words);
    BOOST_TEST(outcome.status == 0, outcome.err);
    return outcome.out;
  }

  // The reply, as redis-cli shows it at a terminal.
  [[nodiscard]] std::string cli(Words words) const {
    words.insert(words.begin(), "--no-raw");
    std::string reply = run("redis-cli", words);
    return reply.erase(reply.find_last_not_of('\n') + 1);
  }

  // A client that is known to be waiting: the reply to what came before goes out only then.
  [[nodiscard]] Socket blocked_in(const Words& request) const {
    const Socket client = connect();
    client.write_all("PING\r\n" + array_of(request));
    expect(client, "+PONG\r\n");
    return client;
  }

  [[nodiscard]] Socket subscriber_to(const std::string& topic) const {
    const Socket client = connect();
    client.write_all(array_of({"SUBSCRIBE", topic}));
    BOOST_REQUIRE(read_until(client, ":1\r\n").ends_with(":1\r\n"));
    return client;
  }

  std::string port = address().substr(address().find(':') + 1);
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(kv_server_sample, Server)

BOOST_AUTO_TEST_CASE(redis_cli_gets_the_replies_that_it_expects) {
  const std::vector<std::pair<Words, std::string>> script{
      {{"PING"}, "PONG"},
      {{"GET", "k"}, "(nil)"},
      {{"SET", "k", "a\r\nb"}, "OK"},
      {{"get", "k"}, R"("a\r\nb")"},
      {{"SET", "k", "x", "NX"}, "(nil)"},
      {{"INCR", "k"}, "(error) ERR value is not an integer or out of range"},
      {{"TTL", "k"}, "(integer) -1"},
      {{"SET", "k", "9223372036854775806", "xx", "EX", "100000"}, "OK"},
      {{"INCR", "k"}, "(integer) 9223372036854775807"},
      {{"INCR", "k"}, "(error) ERR increment or decrement would overflow"},
      {{"INCR", "n"}, "(integer) 1"},
      {{"SET", "k", "v", "EX", "0"}, "(error) ERR invalid expire time in 'set' command"},
      {{"SET", "k", "v", "EX", "9223372036854775807"},
       "(error) ERR invalid expire time in 'set' command"},
      {{"SET", "k", "v", "PX"}, "(error) ERR syntax error"},
      {{"RPUSH", "l", "b", "c"}, "(integer) 2"},
      {{"LPUSH", "l", "a"}, "(integer) 3"},
      {{"GET", "l"}, "(error) WRONGTYPE Operation against a key holding the wrong kind of value"},
      {{"BLPOP", "none", "l", "0"}, "1) \"l\"\n2) \"a\""},
      {{"RPOP", "l"}, "\"c\""},
      {{"LPOP", "l"}, "\"b\""},
      {{"BLPOP", "l", "0.01"}, "(nil)"},
      {{"BLPOP", "l", "nan"}, "(error) ERR timeout is negative, not a float or out of range"},
      {{"DEL", "k", "l", "n", "k"}, "(integer) 2"},
      {{"GET"}, "(error) ERR wrong number of arguments for 'GET'"},
      {{"NO\r\n+OK"}, "(error) ERR unknown command 'NO  +OK'"},
  };
  for (const auto& [request, reply] : script) BOOST_TEST(cli(request) == reply);
}

BOOST_AUTO_TEST_CASE(redis_benchmark_loses_no_request_with_or_without_pipelines) {
  for (const char* pipeline : {"1", "16"}) {
    const std::string report =
        run("redis-benchmark", {"-t", "ping,set,get,incr,lpush,rpush,lpop", "-n", "1600", "-c",
                                "20", "-P", pipeline, "--csv"});
    BOOST_TEST(std::ranges::count(report, '\n') == 9, report);
  }
  BOOST_TEST(cli({"GET", "counter:__rand_int__"}) == "\"3200\"");
  BOOST_TEST(cli({"LLEN", "mylist"}) == "(integer) 3200");
}

BOOST_AUTO_TEST_CASE(keys_expire_even_if_no_one_asks_for_them) {
  const Socket client = connect();
  client.write_all(
      "SET late v EX 1000\nSET kept v PX 1\nSET kept w\nSET brief v PX 20\nTTL late\n");
  expect(client, "+OK\r\n+OK\r\n+OK\r\n+OK\r\n:1000\r\n");
  for (const threadimp::Deadline deadline = kAmple; cli({"DBSIZE"}) != "(integer) 2";) {
    BOOST_REQUIRE(deadline.timeout() > 0);
  }
  client.write_all("GET brief\nGET kept\n");
  expect(client, "$-1\r\n$1\r\nw\r\n");
}

BOOST_AUTO_TEST_CASE(a_pipeline_is_the_same_however_it_is_cut) {
  std::mt19937 random(4);
  std::string requests;
  std::string replies;
  for (int count = 1; count <= 60; ++count) {
    const std::string value(random() % (count % 10 == 0 ? 9000 : 9), "\r\n$*"[count % 4]);
    requests += array_of({"SET", "k", value}) + array_of({}) + "\r\n get \t k\r\nINCR n\n";
    replies += "+OK\r\n" + array_of({value}).substr(4) + ':' + std::to_string(count) + "\r\n";
  }
  const Socket client = connect();
  for (std::string_view rest = requests; !rest.empty(); threadimp::this_thread::sleep_for(20us)) {
    rest.remove_prefix(client.write_all(rest.substr(0, 1 + (random() % 40)), kAmple, {}));
  }
  client.write_all("*1\r\n$4\r\nQU");
  expect(client, replies);
  client.write_all("IT\r\nPING\r\n");
  BOOST_TEST(read_until(client, "the end") == "+OK\r\n");
}

BOOST_AUTO_TEST_CASE(blocked_clients_are_served_in_order_and_one_that_has_gone_takes_nothing) {
  const Socket gone = blocked_in({"BLPOP", "jobs", "0"});
  const Socket first = blocked_in({"BLPOP", "other", "jobs", "jobs", "0"});
  const Socket second = blocked_in({"BRPOP", "jobs", "1000"});
  gone.shutdown();
  read_until(gone, "the end");
  const Socket pusher = connect();
  pusher.write_all("RPUSH jobs a b c\nRPUSH other d\nLPOP jobs\nLPOP other\nDBSIZE\n");
  expect(pusher, ":3\r\n:1\r\n$1\r\nb\r\n$1\r\nd\r\n:0\r\n");
  expect(first, array_of({"jobs", "a"}));
  expect(second, array_of({"jobs", "c"}));
}

BOOST_AUTO_TEST_CASE(subscribers_get_what_is_published_until_they_unsubscribe) {
  const Socket first = subscriber_to("news");
  const Socket second = subscriber_to("news");
  BOOST_TEST(cli({"PUBLISH", "news", "one"}) == "(integer) 2");
  BOOST_TEST(cli({"PUBLISH", "sport", "two"}) == "(integer) 0");
  for (const Socket& each : {first, second}) expect(each, array_of({"message", "news", "one"}));
  first.write_all("GET k\nPING\nUNSUBSCRIBE\nGET k\n");
  expect(first, "-ERR a subscriber cannot use 'GET'\r\n" + array_of({"pong", ""}) +
                    "*3\r\n$11\r\nunsubscribe\r\n$4\r\nnews\r\n:0\r\n$-1\r\n");
  BOOST_TEST(cli({"PUBLISH", "news", "three"}) == "(integer) 1");
  expect(second, array_of({"message", "news", "three"}));
}

BOOST_AUTO_TEST_CASE(a_stalled_subscriber_holds_up_nobody_and_is_dropped) {
  const Socket stalled = subscriber_to("news");
  const Socket healthy = subscriber_to("news");
  const Socket publisher = connect();
  const std::string text(1 << 20, 'x');
  std::string count;
  for (int sent = 0; sent < 100 && count != ":1\r\n"; ++sent) {
    publisher.write_all(array_of({"PUBLISH", "news", text}), kAmple);
    count = read_until(publisher, "\n");
    expect(healthy, array_of({"message", "news", text}));
  }
  BOOST_TEST(count == ":1\r\n");
}

BOOST_AUTO_TEST_CASE(a_client_that_never_reads_its_replies_holds_up_nobody) {
  const Socket deaf = connect();
  std::string requests = array_of({"SET", "big", std::string(1 << 20, 'x')});
  for (int count = 0; count < 2000; ++count) requests += "GET big\nINCR n\n";
  deaf.write_all(requests, kAmple);
  deaf.wait_readable(kAmple);
  BOOST_TEST(std::stoi(cli({"INCR", "n"}).substr(sizeof "(integer)")) < 100);
}

BOOST_AUTO_TEST_CASE(a_bad_request_costs_only_its_own_connection) {
  const Socket bystander = connect();
  const std::string half(9 << 20, 'x');
  for (const std::string& request :
       Words{"*x\r\n", "*-2\r\n", "*65537\r\n", "*1\r\n+OK\r\n", "*1\r\n$-1\r\n",
             "*1\r\n$16777217\r\n", "*1\r\n$99999999999999999999\r\n", "*1\r\n$1\r\nab\r\n",
             "*" + std::string(99, '1'), std::string(70'000, 'x'),
             "POST / HTTP/1.1\r\n\r\nSET k v\r\n",
             array_of({half, half}).substr(0, half.size() + 99)}) {
    const Socket client = connect();
    client.write_all("PING\r\n" + request, kAmple);
    const std::string replies = read_until(client, "the end");
    BOOST_TEST(replies.starts_with("+PONG\r\n-ERR Protocol error: "), replies);
  }
  connect().write_all("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$9\r\ncut");
  bystander.write_all("DBSIZE\r\n");
  expect(bystander, ":0\r\n");
}

BOOST_AUTO_TEST_CASE(a_signal_ends_it_whatever_its_clients_are_doing) {
  const std::array clients{connect(), blocked_in({"BLPOP", "k", "0"}), subscriber_to("news")};
  kill(pid(), SIGINT);
  BOOST_TEST(await_status() == 0);
}

BOOST_AUTO_TEST_SUITE_END()
