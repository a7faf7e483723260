#include "samples/http_server/http.h"

#include <threadimp/inspect.h>

#include <algorithm>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <sstream>
#include <stdexcept>

namespace http_server {
namespace {

namespace http = boost::beast::http;
using Message = http::request<http::string_body>;

constexpr size_t kHeaderLimit = 64 << 10;
constexpr size_t kBodyLimit = 1 << 20;

struct Page {
  std::string_view status;
  std::string body = {};
  std::string_view fields = {};
};

// Each worker has its own counters.
std::string statistics() {
  Thread_Counters counters;
  Thread_Get_Counters(&counters, sizeof counters);
  std::ostringstream text;
  text << "threads " << counters.threads << "\ncreated " << counters.created << "\nreaped "
       << counters.reaped << "\nswitches " << counters.switches << "\nbytes_copied "
       << counters.bytes_copied << "\nbytes_held " << counters.bytes_held << "\nbytes_pooled "
       << counters.bytes_pooled << '\n';
  return text.str();
}

Page handle(const Message& request) {
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    return {"405 Method Not Allowed", "", "Allow: GET, HEAD\r\n"};
  }
  const auto path = request.target().substr(0, request.target().find('?'));
  if (path == "/") return {"200 OK", "Hello, world!\n"};
  if (path == "/stats") return {"200 OK", statistics()};
  return {"404 Not Found"};
}

void respond(const Message& request, const Page& page, bool last, std::string& output) {
  output.reserve(output.size() + 128);
  output.append("HTTP/1.1 ").append(page.status).append("\r\n").append(page.fields);
  if (last) output += "Connection: close\r\n";
  if (!last && request.version() == 10) output += "Connection: keep-alive\r\n";
  output += "Content-Type: text/plain\r\nContent-Length: ";
  output.append(std::to_string(page.body.size())).append("\r\n\r\n");
  if (request.method() != http::verb::head) output += page.body;
}

}  // namespace

struct Conversation::Request {
  Request() {
    parser.header_limit(2 * kHeaderLimit);  // It bounds only each piece, so parse keeps the count.
    parser.body_limit(kBodyLimit);
  }

  // Takes what it can from the front of `input`. Returns the status of a refusal, or nothing.
  std::string_view parse(std::string_view& input) try {
    boost::beast::error_code error;
    while (!error && !input.empty() && !parser.is_done()) {
      const bool in_header = !parser.is_header_done();
      const size_t room = kHeaderLimit - (in_header ? header_bytes : 0);
      const size_t offered = std::min(input.size(), room);
      const size_t taken = parser.put(boost::asio::buffer(input.data(), offered), error);
      input.remove_prefix(taken);
      header_bytes += taken;
      if (error == http::error::need_more && offered == room && (in_header || taken == 0)) {
        error = http::error::header_limit;
      }
    }
    if (error == http::error::header_limit) return kHeaderTooLarge;
    if (error == http::error::body_limit) return "413 Content Too Large";
    const bool length_unknown = parser.is_header_done() && !parser.chunked() &&
                                parser.get().count(http::field::transfer_encoding) > 0;
    return (error && error != http::error::need_more) || length_unknown ? "400 Bad Request" : "";
  } catch (const std::length_error&) {
    return kHeaderTooLarge;
  }

  static constexpr std::string_view kHeaderTooLarge = "431 Request Header Fields Too Large";

  http::request_parser<http::string_body> parser;
  size_t header_bytes = 0;
  std::string unparsed;  // The parser takes only whole lines.
};

Conversation::Conversation() = default;
Conversation::~Conversation() = default;

void Conversation::receive(std::string_view input, std::string& output, bool closing) {
  std::string joined;
  if (request_ && !request_->unparsed.empty()) {
    joined = std::move(request_->unparsed.append(input));
    input = joined;
  }
  while (!over_) {
    if (!request_) {
      // Some clients end a body with a blank line.
      input.remove_prefix(std::min(input.find_first_not_of("\r\n"), input.size()));
      if (input.empty()) return;
      request_ = std::make_unique<Request>();
    }
    const std::string_view refusal = request_->parse(input);
    const auto& parser = request_->parser;
    if (refusal.empty() && !parser.is_done()) {
      request_->unparsed = input;
      return;
    }
    over_ = !refusal.empty() || !parser.keep_alive() ||
            (closing && input.find("\r\n\r\n") == std::string_view::npos);
    respond(parser.get(), refusal.empty() ? handle(parser.get()) : Page{refusal}, over_, output);
    request_.reset();
  }
}

}  // namespace http_server
