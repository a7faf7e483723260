#include "samples/kv_server/protocol.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <system_error>
#include <utility>

namespace kv_server {
namespace {

using threadimp::Stream;

constexpr size_t kLongestLine = 64 << 10;
constexpr int64_t kMostWords = 64 << 10;
constexpr int64_t kLargestRequest = 16 << 20;

// A line such as "$5". Nothing if the connection has ended.
std::optional<int64_t> read_length(Stream& stream, char mark, int64_t most, const char* complaint) {
  std::error_code error;
  const auto line = stream.read_until("\r\n", 20, error);
  if (!line && error != std::errc::message_size) return std::nullopt;
  const auto length =
      line && line->starts_with(mark) ? parse_integer(line->substr(1)) : std::nullopt;
  if (!length || *length < 0 || *length > most) throw ProtocolError(complaint);
  return length;
}

bool read_array(Stream& stream, Words& words) {
  const auto count = read_length(stream, '*', kMostWords, "invalid multibulk length");
  if (!count) return false;
  int64_t room = kLargestRequest;
  // The strings of the last request are used again, and a count alone allocates nothing.
  for (size_t index = 0; std::cmp_less(index, *count); ++index) {
    const auto length = read_length(stream, '$', room, "invalid bulk length");
    std::error_code error;
    const auto text = length ? stream.read_exactly(*length + 2, error) : std::nullopt;
    if (!text) return false;
    if (!text->ends_with("\r\n")) throw ProtocolError("a bulk string is longer than its length");
    if (index == words.size()) words.emplace_back();
    words[index] = text->substr(0, *length);
    room -= *length;
  }
  words.resize(*count);
  return true;
}

bool read_inline(Stream& stream, Words& words) {
  constexpr std::string_view kBlanks = " \t\r";
  std::error_code error;
  const auto line = stream.read_until("\n", kLongestLine, error);
  if (error == std::errc::message_size) throw ProtocolError("too big inline request");
  if (!line) return false;
  // A web page could otherwise have a browser send commands, as the body of a request.
  if (line->starts_with("POST ") || line->starts_with("Host:"))
    throw ProtocolError("this is not HTTP");
  words.clear();
  for (size_t begin = 0; (begin = line->find_first_not_of(kBlanks, begin)) != std::string::npos;) {
    begin +=
        words.emplace_back(line->substr(begin, line->find_first_of(kBlanks, begin) - begin)).size();
  }
  return true;
}

void put_number(Stream& stream, char mark, int64_t number) {
  std::array<char, 24> line{mark};
  char* end = std::to_chars(&line[1], &line[22], number).ptr;
  end = std::copy_n("\r\n", 2, end);
  stream.queue(std::string_view(line.data(), end));
}

}  // namespace

bool read_request(Stream& stream, Words& words) {
  std::error_code error;
  const std::string_view input = stream.peek(error);
  if (input.empty()) return false;
  return input.front() == '*' ? read_array(stream, words) : read_inline(stream, words);
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_padded = text.starts_with("-0") || (text.starts_with('0') && text.size() > 1);
  if (error != std::errc() || end != text.end() || is_padded) return std::nullopt;
  return number;
}

void put_status(Stream& stream, std::string_view status) {
  stream.queue("+");
  stream.queue(status);
  stream.queue("\r\n");
}

void put_error(Stream& stream, std::string message) {
  // It may quote the client, whose text must not become a reply of its own.
  std::ranges::replace_if(message, [](char each) { return each == '\r' || each == '\n'; }, ' ');
  stream.queue("-");
  stream.queue(message.append("\r\n"));
}

void put_integer(Stream& stream, int64_t number) { put_number(stream, ':', number); }

void put_string(Stream& stream, std::optional<std::string_view> text) {
  put_number(stream, '$', text ? std::ssize(*text) : -1);
  if (!text) return;
  stream.queue(*text);
  stream.queue("\r\n");
}

void put_array(Stream& stream, int64_t size) { put_number(stream, '*', size); }

}  // namespace kv_server
