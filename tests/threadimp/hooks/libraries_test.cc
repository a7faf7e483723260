// Debian's builds of libcurl, hiredis and OpenSSL, each in a thousand threads on one kernel thread.
// No server here answers anyone until all thousand are waiting, so the calls must overlap.

#include <curl/curl.h>
#include <hiredis/hiredis.h>
#include <openssl/ssl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstring>
#include <string>

#include "tests/threadimp/io/fixture.h"

namespace {

constexpr int kClients = 1000;

template <typename Object>
auto own(Object* object, void (*release)(Object*)) {
  BOOST_REQUIRE(object != nullptr);
  return std::unique_ptr<Object, void (*)(Object*)>(object, release);
}

// Swapped and static threads by turns.
void start_clients(const std::function<void(const std::string&)>& client) {
  for (int number = 0; number < kClients; ++number) {
    start([=] { client(std::to_string(number)); }, number % 2 == 0 ? 0 : 256 << 10);
  }
}

struct Loopback : Package {
  Loopback() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 8 * kClients;
    BOOST_REQUIRE_EQUAL(setrlimit(RLIMIT_NOFILE, &limit), 0);
    BOOST_REQUIRE_EQUAL(fcntl(listener.near, F_SETFL, 0), 0);
    std::signal(SIGPIPE, SIG_IGN);
    alarm(280);
  }

  ~Loopback() { alarm(0); }

  // Gives each of the clients a thread, and closes its socket afterwards.
  void serve(const std::function<void(int)>& server) {
    start([=, this] {
      for (int count = 0; count < kClients; ++count) {
        const int fd = accept(listener.near, nullptr, nullptr);
        start([=] {
          server(fd);
          close(fd);
        });
      }
    });
  }

  void await_all_requests() {
    if (++requests == kClients) Thread_Event_Set(all_here.get());
    BOOST_REQUIRE_EQUAL(Thread_Event_Wait(all_here.get(), -1), 0);
  }

  Ends listener{Thread_Listen("127.0.0.1:0", 0), -1};
  std::string address = address_of(listener.near);
  std::string port = address.substr(address.find(':') + 1);
  int requests = 0;
  int answers = 0;
  std::unique_ptr<Thread_Event, void (*)(Thread_Event*)> all_here{Thread_Event_New(),
                                                                  Thread_Event_Free};
};

// It ends with the test, however that ends.
class RedisServer {
 public:
  explicit RedisServer(const std::string& port) : pid_(fork()) {
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("redis-server", "redis-server", "--bind", "127.0.0.1", "--port", port.c_str(), "--save",
           "", "--tcp-backlog", "1024", "--loglevel", "warning", nullptr);
    _exit(127);
  }

  ~RedisServer() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  [[nodiscard]] bool is_running() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
  }

 private:
  pid_t pid_;
};

template <typename... Arguments>
auto command(redisContext* redis, const char* format, Arguments... arguments) {
  return own<redisReply>(static_cast<redisReply*>(redisCommand(redis, format, arguments...)),
                         [](redisReply* reply) { freeReplyObject(reply); });
}

// A server's context with a new certificate, which `client` is told to trust.
auto certified_server(SSL_CTX* client) {
  const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const auto certificate = own(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_NAME* name = X509_get_subject_name(certificate.get());
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("localhost"), -1, -1, 0);
  X509_set_issuer_name(certificate.get(), name);
  X509_sign(certificate.get(), key.get(), nullptr);
  X509_STORE_add_cert(SSL_CTX_get_cert_store(client), certificate.get());
  SSL_CTX_set_verify(client, SSL_VERIFY_PEER, nullptr);
  auto server = own(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(server.get(), certificate.get());
  SSL_CTX_use_PrivateKey(server.get(), key.get());
  SSL_CTX_set_num_tickets(server.get(), 0);
  return server;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(libraries, Loopback)

BOOST_AUTO_TEST_CASE(libcurl) {
  BOOST_REQUIRE_EQUAL(curl_global_init(CURL_GLOBAL_DEFAULT), CURLE_OK);
  serve([&](int fd) {
    std::string request;
    while (!request.ends_with("\r\n\r\n")) request += get(fd);
    await_all_requests();
    put(fd, "HTTP/1.0 200 OK\r\n\r\n" + request.substr(5, request.find(' ', 5) - 5));
  });
  start_clients([&](const std::string& number) {
    const auto curl = own(curl_easy_init(), curl_easy_cleanup);
    std::string body;
    curl_easy_setopt(curl.get(), CURLOPT_URL, ("http://" + address + '/' + number).c_str());
    curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
    curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
    curl_easy_setopt(
        curl.get(), CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t size, void* to) {
          static_cast<std::string*>(to)->append(bytes, size);
          return size;
        });
    BOOST_REQUIRE_EQUAL(curl_easy_perform(curl.get()), CURLE_OK);
    answers += body == number;
  });
  run_all();
  BOOST_TEST(answers == kClients);
  curl_global_cleanup();
}

BOOST_AUTO_TEST_CASE(hiredis) {
  // A socket that is bound and does not listen keeps the port for the server.
  const Ends keeper(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), -1);
  const int on = 1;
  sockaddr_storage place{};
  socklen_t length = sizeof place;
  getsockname(listener.near, reinterpret_cast<sockaddr*>(&place), &length);
  setsockopt(keeper.near, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  Ends::close(listener.near);
  BOOST_REQUIRE_EQUAL(bind(keeper.near, reinterpret_cast<sockaddr*>(&place), length), 0);
  const RedisServer server(port);
  const auto connect = [&] { return own(redisConnect("localhost", std::stoi(port)), redisFree); };
  for (; connect()->err != 0; usleep(10'000)) BOOST_REQUIRE(server.is_running());
  start_clients([&](const std::string& number) {
    const auto redis = connect();
    BOOST_REQUIRE_EQUAL(redis->err, 0);
    const auto reply = command(redis.get(), "BLPOP list%s 0", number.c_str());
    answers += reply->elements == 2 && reply->element[1]->str == number;
  });
  start([&] {
    const auto redis = connect();
    const std::string all_blocked = "\nblocked_clients:" + std::to_string(kClients);
    while (!std::strstr(command(redis.get(), "INFO clients")->str, all_blocked.c_str()))
      usleep(5000);
    for (int number = 0; number < kClients; ++number) {
      command(redis.get(), "RPUSH list%d %d", number, number);
    }
  });
  run_all();
  BOOST_TEST(answers == kClients);
}

BOOST_AUTO_TEST_CASE(openssl) {
  const auto client = own(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const auto server = certified_server(client.get());
  serve([&](int fd) {
    const auto tls = own(SSL_new(server.get()), SSL_free);
    SSL_set_fd(tls.get(), fd);
    BOOST_REQUIRE_EQUAL(SSL_accept(tls.get()), 1);
    std::array<char, 16> request{};
    const int size = SSL_read(tls.get(), request.data(), request.size());
    await_all_requests();
    BOOST_REQUIRE_EQUAL(SSL_write(tls.get(), request.data(), size), size);
  });
  start_clients([&](const std::string& number) {
    const auto stream = own(BIO_new_ssl_connect(client.get()), BIO_free_all);
    BIO_set_conn_hostname(stream.get(), address.c_str());
    BOOST_REQUIRE_EQUAL(BIO_do_connect(stream.get()), 1);
    BOOST_REQUIRE_GT(BIO_puts(stream.get(), number.c_str()), 0);
    std::array<char, 16> answer{};
    answers += BIO_read(stream.get(), answer.data(), answer.size()) > 0 && answer.data() == number;
  });
  run_all();
  BOOST_TEST(answers == kClients);
}

BOOST_AUTO_TEST_SUITE_END()
