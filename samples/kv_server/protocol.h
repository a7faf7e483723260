// Redis's protocol, RESP 2.

#ifndef SAMPLES_KV_SERVER_PROTOCOL_H_
#define SAMPLES_KV_SERVER_PROTOCOL_H_

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <threadimp/stream.hpp>
#include <vector>

namespace kv_server {

// A command's name, and then its arguments.
using Words = std::vector<std::string>;

// After it there is no telling where the next request begins.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Reads an array of strings or a line of words, either of which may be empty. False if the
// connection has ended. Throws ProtocolError.
bool read_request(threadimp::Stream& stream, Words& words);

// Only in its shortest form.
std::optional<int64_t> parse_integer(std::string_view text);

// These queue a reply, or a part of one.
void put_status(threadimp::Stream& stream, std::string_view status);
void put_error(threadimp::Stream& stream, std::string message);
void put_integer(threadimp::Stream& stream, int64_t number);
void put_string(threadimp::Stream& stream, std::optional<std::string_view> text);
void put_array(threadimp::Stream& stream, int64_t size);  // -1 for none at all.

}  // namespace kv_server

#endif  // SAMPLES_KV_SERVER_PROTOCOL_H_
