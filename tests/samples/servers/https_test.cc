// The HTTP server's HTTPS, with curl for a client; and Beast and ssl::stream over an AsioStream.

#include <threadimp/asio.hpp>
// That must come before any header of Asio's.
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <filesystem>
#include <threadimp/scope.hpp>

#include "tests/samples/servers/running_server.h"
#include "tests/support/child.h"

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using support::run_program;
using threadimp::AsioStream;
using threadimp::Socket;

constexpr const char* kProgram = "samples/http_server/http_server";
constexpr const char* kHello = "Hello, world!\n";

static_assert(boost::beast::is_sync_stream<AsioStream>::value);

struct Certificate {
  Certificate() {
    const auto made =
        run_program({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                     "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", chain});
    BOOST_REQUIRE_MESSAGE(made.status == 0, made.err);
  }
  ~Certificate() { std::filesystem::remove_all(folder); }

  std::string pattern = std::filesystem::temp_directory_path() / "https-XXXXXX";
  std::string folder = mkdtemp(pattern.data());
  std::string chain = folder + "/certificate.pem";
  std::string key = folder + "/key.pem";
};

struct Secure : Certificate {
  [[nodiscard]] support::Outcome curl(std::vector<std::string> words) const {
    words.insert(words.begin(), {"curl", "-q", "-sS", "--noproxy", "*", "--cacert", chain});
    return run_program(words);
  }

  RunningServer server{kProgram,
                       {"--certificate", chain.c_str(), "--key", key.c_str(), "--workers", "2"}};
  std::string url = "https://" + server.address() + "/";
  asio::ssl::context context{asio::ssl::context::tls_client};
};

struct Client : asio::ssl::stream<AsioStream> {
  explicit Client(Secure& secure) : stream(secure.server.connect(), secure.context) {
    next_layer().set_deadline(kAmple);
    handshake(client);
  }

  std::string read_body() {
    http::response<http::string_body> response;
    http::read(*this, buffer, response);
    return response.body();
  }

  boost::beast::flat_buffer buffer;
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(curl_verifies_the_server_and_keeps_its_connection, Secure) {
  for (const char* version : {"1.2", "1.3"}) {
    const auto outcome = curl({"--tls-max", version, "-w", "%{num_connects}\n", url, url});
    BOOST_TEST(outcome.out == std::string(kHello) + "1\n" + kHello + "0\n", outcome.err);
  }
  BOOST_TEST(curl({"--http1.0", "--request-target", url, url}).out == kHello);
  BOOST_TEST(curl({"-w", "%{http_code}", "--request-target", "http://test/", url}).out == "421");
}

BOOST_FIXTURE_TEST_CASE(a_failed_or_stalled_handshake_costs_only_its_own_connection, Secure) {
  const Socket stalled = server.connect();
  stalled.write_all("\x16\x03\x01");
  BOOST_TEST(curl({"http://" + server.address()}).status != 0);
  BOOST_TEST(curl({url}).out == kHello);
}

BOOST_FIXTURE_TEST_CASE(swapped_threads_speak_https_through_beast, Secure) {
  int pages = 0;
  threadimp::Scope scope;
  for (int count = 0; count < 30; ++count) {
    scope.spawn([&] {
      Client client(*this);
      http::request<http::string_body> request(http::verb::get, "/", 11);
      request.set(http::field::host, "test");
      for (int round = 0; round < 3; ++round) {
        http::write(client, request);
        pages += client.read_body() == kHello ? 1 : 0;
      }
    });
  }
  scope.join();
  BOOST_TEST(pages == 90);
}

// The server's first read of 4,096 bytes ends with a request, and the rest is inside OpenSSL.
BOOST_FIXTURE_TEST_CASE(requests_that_only_the_tls_layer_holds_are_answered, Secure) {
  std::string requests = "GET / HTTP/1.1\r\nHost: test\r\nX: ";
  requests.resize(4092, 'x');
  requests += "\r\n\r\nGET / HTTP/1.0\r\n\r\n";
  Client client(*this);
  asio::write(client, asio::buffer(requests));
  BOOST_TEST(client.read_body() == kHello);
  BOOST_TEST(client.read_body() == kHello);
  boost::system::error_code error;
  client.read_some(asio::buffer(requests), error);
  BOOST_TEST((error == asio::error::eof));  // A proper farewell, and no truncation.
}

BOOST_FIXTURE_TEST_CASE(a_bad_certificate_or_key_is_named, Certificate) {
  const Certificate other;
  const auto complaint = [](const std::string& chain, const std::string& key) {
    const auto outcome =
        run_program({kProgram, "--listen", "127.0.0.1:0", "--certificate", chain, "--key", key});
    return outcome.status == 1 ? outcome.err : "";
  };
  BOOST_TEST(complaint(folder + "/absent", key).find("absent: No such file") != std::string::npos);
  BOOST_TEST(complaint(key, key).find("is no PEM certificate") != std::string::npos);
  BOOST_TEST(complaint(chain, other.key).find("private key") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(an_asio_stream_reports_as_asio_does) {
  const Socket listener = Socket::listen("127.0.0.1:0");
  AsioStream near(Socket::connect(listener.local_address()));
  AsioStream far(listener.accept());
  const std::array pieces{asio::buffer("ab", 2), asio::buffer("", 0), asio::buffer("c", 1)};
  BOOST_TEST(far.write_some(pieces) == 3);
  std::string text(3, 0);
  BOOST_TEST(near.read_some(asio::buffer(text, 0)) == 0);
  BOOST_TEST(asio::read(near, asio::buffer(text)) == 3);
  BOOST_TEST(text == "abc");
  boost::system::error_code error;
  near.set_deadline(1ms);
  near.read_some(asio::buffer(text), error);
  BOOST_TEST((error == asio::error::timed_out));
  near.set_deadline(kAmple);
  far.descriptor().close();
  near.read_some(asio::buffer(text), error);
  BOOST_TEST((error == asio::error::eof));
  BOOST_CHECK_THROW(far.write_some(pieces), boost::system::system_error);
}
