// HTTP/1.1 with no I/O: bytes in, bytes out. Boost.Beast parses, behind this header.

#ifndef SAMPLES_HTTP_SERVER_HTTP_H_
#define SAMPLES_HTTP_SERVER_HTTP_H_

#include <memory>
#include <string>
#include <string_view>

namespace http_server {

// One client's requests. Between two of them it holds no memory.
class Conversation {
 public:
  Conversation();
  ~Conversation();

  // Appends to `output` the response to each request that `input` completes. With `closing`, the
  // response to the last of them ends the conversation. A target may name only `scheme`.
  void receive(std::string_view input, std::string& output, bool closing = false,
               std::string_view scheme = "http");

  [[nodiscard]] bool is_between_requests() const { return request_ == nullptr; }

  // The connection should close once the output has been sent.
  [[nodiscard]] bool is_over() const { return over_; }

 private:
  struct Request;

  std::unique_ptr<Request> request_;
  bool over_ = false;
};

}  // namespace http_server

#endif  // SAMPLES_HTTP_SERVER_HTTP_H_
