#include "samples/http_server/http.h"

#include <threadimp/inspect.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <ctime>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace http_server {
namespace {

namespace http = boost::beast::http;
using Message = http::request<http::string_body>;
using Parser = http::request_parser<http::string_body>;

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

constexpr std::string_view kOk = "200 OK";
constexpr std::string_view kBadRequest = "400 Bad Request";
constexpr std::string_view kNotModified = "304 Not Modified";
constexpr std::string_view kNotImplemented = "501 Not Implemented";

std::string_view view_of(boost::beast::string_view text) { return {text.data(), text.size()}; }

// A host, with or without a port.
bool is_authority(std::string_view text) {
  static constexpr auto kInName = [] {
    std::array<bool, 256> table{};
    for (const char letter : std::string_view("0123456789-._~%!$&'()*+,;=")) table[letter] = true;
    for (char letter = 'a'; letter <= 'z'; ++letter)
      table[letter] = table[letter - 'a' + 'A'] = true;
    return table;
  }();
  const bool bracketed = text.starts_with('[');
  auto rest = std::find_if(text.begin() + (bracketed ? 1 : 0), text.end(), [=](uint8_t letter) {
    return !kInName[letter] && !(bracketed && letter == ':');
  });
  if (bracketed && (rest == text.end() || *rest++ != ']')) return false;
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return rest == text.end() || (*rest == ':' && std::all_of(rest + 1, text.end(), is_digit));
}

// What the header's fields ask for. They are read before the body, so no trailer can add to them.
struct Demands {
  // Returns the status of a refusal, or nothing.
  std::string_view read(const Parser& parser) {
    const bool is_old = parser.get().version() == 10;
    int hosts = 0;
    int codings = 0;
    bool only_chunked = true;
    for (const auto& field : parser.get()) {
      switch (field.name()) {
        case http::field::host:
          if (++hosts > 1 || !is_authority(view_of(field.value()))) return kBadRequest;
          break;
        case http::field::transfer_encoding:
          only_chunked = ++codings == 1 && boost::beast::iequals(field.value(), "chunked");
          break;
        case http::field::expect:
          go_ahead |= !is_old && http::token_list(field.value()).exists("100-continue");
          break;
        case http::field::if_match:  // No page has an entity tag, so only * matches.
          mismatch = field.value() != "*";
          break;
        case http::field::if_none_match:
          has_page = field.value() == "*";
          break;
        default:
          break;
      }
    }
    if ((hosts == 0 && !is_old) || (codings > 0 && (is_old || !parser.chunked()))) {
      return kBadRequest;
    }
    keep_alive = parser.keep_alive();
    return only_chunked ? "" : kNotImplemented;
  }

  bool keep_alive = false;
  bool go_ahead = false;  // The client is waiting to be asked for the body.
  bool mismatch = false;
  bool has_page = false;
};

Page find_page(std::string_view target, std::string_view own_scheme) {
  // A server must also take the form that is sent to a proxy: http://HOST/PATH.
  if (!target.starts_with('/')) {
    const size_t scheme_size = target.find("://");
    if (scheme_size == std::string_view::npos) return {kBadRequest};
    const std::string_view scheme = target.substr(0, scheme_size);
    if (!boost::beast::iequals({scheme.data(), scheme.size()},
                               {own_scheme.data(), own_scheme.size()})) {
      return {"421 Misdirected Request"};
    }
    target.remove_prefix(scheme_size + 3);
    const std::string_view host = target.substr(0, target.find_first_of("/?"));
    if (host.empty() || host.starts_with(':') || !is_authority(host)) return {kBadRequest};
    target.remove_prefix(host.size());
  }
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/" || path.empty()) return {kOk, "Hello, world!\n"};
  if (path == "/stats") return {kOk, statistics()};
  return {"404 Not Found"};
}

Page handle(const Message& request, const Demands& demands, std::string_view scheme) {
  if (request.method() == http::verb::unknown) return {kNotImplemented};
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    return {"405 Method Not Allowed", "", "Allow: GET, HEAD\r\n"};
  }
  Page page = find_page(view_of(request.target()), scheme);
  if (demands.mismatch && page.status == kOk) page = {"412 Precondition Failed"};
  if (demands.has_page && page.status == kOk) page.status = kNotModified;
  return page;
}

// The fields that every response ends with, up to the length. They change once a second.
std::string_view common_fields() {
  thread_local std::time_t second = -1;
  thread_local std::array<char, 96> text;
  thread_local size_t size = 0;
  if (const std::time_t now = std::time(nullptr); now != second) {
    std::tm parts{};
    size =
        std::strftime(text.data(), text.size(),
                      "Date: %a, %d %b %Y %T GMT\r\nContent-Type: text/plain\r\nContent-Length: ",
                      gmtime_r(&now, &parts));
    second = now;
  }
  return {text.data(), size};
}

void respond(const Message& request, const Page& page, bool last, std::string& output) {
  output.reserve(output.size() + 160);
  output.append("HTTP/1.1 ").append(page.status).append("\r\n").append(page.fields);
  if (last) output += "Connection: close\r\n";
  if (!last && request.version() == 10) output += "Connection: keep-alive\r\n";
  output.append(common_fields()).append(std::to_string(page.body.size())).append("\r\n\r\n");
  if (request.method() != http::verb::head && page.status != kNotModified) output += page.body;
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
      // Beast asserts if it is shown the shortest last chunk, "0\r\n\r\n", in two parts.
      if (!in_header && parser.chunked() && input.size() < 5 && input.starts_with('0')) break;
      const size_t room = kHeaderLimit - (in_header ? header_bytes : 0);
      const size_t offered = std::min(input.size(), room);
      const size_t taken = parser.put(boost::asio::buffer(input.data(), offered), error);
      input.remove_prefix(taken);
      header_bytes += taken;
      if (!error && in_header && parser.is_header_done()) {
        if (const std::string_view refusal = demands.read(parser); !refusal.empty()) return refusal;
      }
      if (error && error == http::error::need_more && offered == room &&
          (in_header || taken == 0)) {
        const bool in_first_line = header_bytes == 0 && input.find('\n') >= offered;
        return in_first_line ? "414 URI Too Long" : kHeaderTooLarge;
      }
    }
    if (!error || error == http::error::need_more) return "";
    if (error == http::error::header_limit) return kHeaderTooLarge;
    return error == http::error::body_limit ? "413 Content Too Large" : kBadRequest;
  } catch (const std::length_error&) {
    return kHeaderTooLarge;
  }

  static constexpr std::string_view kHeaderTooLarge = "431 Request Header Fields Too Large";

  Parser parser;
  Demands demands;
  size_t header_bytes = 0;
  std::string unparsed;  // The parser takes only whole lines.
};

Conversation::Conversation() = default;
Conversation::~Conversation() = default;

void Conversation::receive(std::string_view input, std::string& output, bool closing,
                           std::string_view scheme) {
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
    Demands& demands = request_->demands;
    if (refusal.empty() && !parser.is_done()) {
      if (std::exchange(demands.go_ahead, false)) output += "HTTP/1.1 100 Continue\r\n\r\n";
      request_->unparsed = input;
      return;
    }
    over_ = !refusal.empty() || !demands.keep_alive ||
            (closing && input.find("\r\n\r\n") == std::string_view::npos);
    respond(parser.get(), refusal.empty() ? handle(parser.get(), demands, scheme) : Page{refusal},
            over_, output);
    request_.reset();
  }
}

}  // namespace http_server
