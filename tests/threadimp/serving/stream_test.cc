// Buffered streams, and errors as values.

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "tests/threadimp/serving/fixture.h"

namespace {

std::string text_of(std::optional<std::string_view> read) {
  return std::string(read.value_or("-"));
}

std::string all_from(const Descriptor& source) {
  std::string text;
  std::array<char, 4096> buffer{};
  while (const size_t size = source.read(buffer, kAmple)) text.append(buffer.data(), size);
  return text;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  BOOST_REQUIRE_EQUAL(pipe(ends.data()), 0);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

struct Streams : Connected {
  Stream stream{near};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(streams, Streams)

BOOST_AUTO_TEST_CASE(lines_end_in_lf_or_cr_lf_or_with_the_input) {
  far.write_all("one\ntwo\r\n\na\rb\nlast");
  far.shutdown();
  for (const char* line : {"one", "two", "", "a\rb", "last", "-"}) {
    BOOST_TEST(text_of(stream.read_line(4)) == line);
  }
}

BOOST_AUTO_TEST_CASE(a_limit_is_exact_and_needs_no_more_input) {
  stream.set_deadline(kAmple);
  far.write_all("abc\r\nabc--abcd");
  BOOST_TEST(text_of(stream.read_line(2, error)) == "-");
  BOOST_TEST(error.value() == EMSGSIZE);
  BOOST_TEST(text_of(stream.read_line(3, error)) == "abc");
  BOOST_TEST(!error);
  BOOST_TEST(error_from([&] { stream.read_until("--", 2); }) == EMSGSIZE);
  BOOST_TEST(text_of(stream.read_until("--", 3)) == "abc");
  BOOST_TEST(error_from([&] { stream.read_until("--", 3); }) == EMSGSIZE);
  BOOST_TEST(error_from([&] { stream.read_line(3); }) == EMSGSIZE);
  BOOST_TEST(error_from([&] { stream.read_until("", 9); }) == EINVAL);
  BOOST_TEST(stream.buffered() == "abcd");
}

BOOST_AUTO_TEST_CASE(a_failed_read_takes_nothing) {
  far.write_all("par");
  near.wait_readable();
  stream.set_deadline(2ms);
  BOOST_TEST(error_from([&] { stream.read_line(9); }) == ETIMEDOUT);
  stream.set_deadline({});
  BOOST_TEST(is_cancellable([&] { stream.read_exactly(4, error); }));
  far.write_all("t");
  far.shutdown();
  BOOST_TEST(error_from([&] { stream.read_exactly(SIZE_MAX); }) == ENODATA);
  BOOST_TEST(error_from([&] { stream.read_until("!", SIZE_MAX); }) == ENODATA);
  BOOST_TEST(text_of(stream.read_exactly(4)) == "part");
  BOOST_TEST(text_of(stream.read_exactly(1)) == "-");
  BOOST_TEST(stream.peek().empty());
}

BOOST_AUTO_TEST_CASE(a_peer_that_keeps_up_cannot_outlast_the_deadline) {
  far.write_all("ready");
  near.wait_readable();
  stream.set_deadline(1ms);
  this_thread::sleep_for(2ms);
  BOOST_TEST(error_from([&] { stream.peek(); }) == ETIMEDOUT);
  stream.set_deadline(Deadline::at_once());
  BOOST_TEST(stream.peek() == "ready");
}

BOOST_AUTO_TEST_CASE(records_are_the_same_however_the_bytes_are_cut) {
  std::mt19937 random(17);
  std::vector<std::string> records;
  std::string bytes;
  while (records.size() < 400) {
    std::string record(random() % (random() % 8 == 0 ? 30'000 : 20), 'x');
    for (char& each : record) each = "<>x"[random() % 3];
    bytes += record + (records.size() % 2 == 0 ? "<>!" : "");
    records.push_back(record);
  }
  const auto writer = spawn([&] {
    for (std::string_view rest = bytes; !rest.empty(); this_thread::sleep_for(1us)) {
      const std::string_view piece = rest.substr(0, 1 + (random() % (random() % 2 ? 9 : 9000)));
      far.write_all(piece);
      rest.remove_prefix(piece.size());
    }
  });
  const auto reader = spawn([&] {
    Stream input(near);
    std::vector<std::string> seen;
    for (const std::string& record : records) {
      if (seen.size() % 2 == 0) {
        seen.push_back(text_of(input.read_until("<>!", record.size())));
      } else if (seen.size() % 4 == 1) {
        seen.push_back(text_of(input.read_exactly(record.size())));
      } else {
        std::string& copy = seen.emplace_back(record.size(), 0);
        for (size_t done = 0; done < copy.size();)
          done += input.read(std::span(copy).subspan(done));
      }
    }
    return seen;
  });
  BOOST_TEST((reader.join() == records));
  writer.join();
}

BOOST_AUTO_TEST_CASE(queued_replies_go_out_when_a_read_must_wait) {
  far.write_all("a\nb\nc");
  stream.queue(*stream.read_line(9));
  stream.queue(*stream.read_line(9));
  BOOST_TEST(stream.queued() == 2);
  stream.set_deadline(1ms);
  stream.read_line(9, error);
  BOOST_TEST(stream.queued() == 0);
  BOOST_TEST(text_of(Stream(far).read_exactly(2)) == "ab");
}

BOOST_AUTO_TEST_CASE(the_last_words_of_a_peer_that_takes_no_more_can_be_read) {
  far.write_all("too big\n");
  near.wait_readable();
  reset();
  stream.queue(std::string(16 << 20, 'x'));
  BOOST_TEST(text_of(stream.read_line(9)) == "too big");
  BOOST_TEST(error_from([&] { stream.read_line(9); }) == EPIPE);
}

BOOST_AUTO_TEST_CASE(gathered_writes_keep_their_order_through_sockets_and_pipes) {
  const std::string large(6 << 20, 'L');
  const std::array<std::byte, 2> raw{std::byte{'r'}, std::byte{0}};
  const std::vector<unsigned char> octets{'o'};
  for (const auto& [source, sink] : {std::pair<Descriptor, Descriptor>(far, near), make_pipe()}) {
    Stream output(sink);
    const auto writer = spawn([&] {
      output.queue("queued ");
      std::vector<Bytes> pieces{"", raw, large, octets, std::span(raw).first(1)};
      pieces.insert(pieces.end(), 200, "+");
      const size_t written = output.write_all(pieces);
      output.write_all({"and ", std::string("more")});
      output.descriptor().close();
      return written;
    });
    BOOST_REQUIRE(!writer.wait_for(1ms));
    output.queue("[meanwhile]");
    BOOST_TEST((all_from(source) == std::string("queued r\0", 9) + large + "or" +
                                        std::string(200, '+') + "[meanwhile]and more"));
    BOOST_TEST(writer.join() == large.size() + 204);
  }
}

BOOST_AUTO_TEST_CASE(a_stalled_write_says_how_far_it_came) {
  const std::string large(32 << 20, 'x');
  stream.set_deadline(5ms);
  const size_t written = stream.write_all(large, error);
  BOOST_TEST(error.value() == ETIMEDOUT);
  near.shutdown();
  std::array<std::byte, 3> first{};
  Stream input(far);
  BOOST_TEST(input.read(first) == 3);
  BOOST_TEST(3 + input.buffered().size() + all_from(far).size() == written);
  Stream back(far);
  BOOST_TEST(is_cancellable([&] { back.write_all(large, error); }));
}

BOOST_AUTO_TEST_CASE(an_idle_stream_holds_no_buffer) {
  const auto echo = spawn([&] {
    while (const auto line = stream.read_line(1 << 20)) stream.queue(*line), stream.queue("\n");
  });
  const auto held_after = [&](size_t size) {
    std::string line(size, 'x');
    far.write_all(line += '\n');
    BOOST_TEST(far.read_all(line) == size + 1);
    line = std::string();
    line.shrink_to_fit();
    Thread_Dispatch();
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  Thread_Dispatch();
  const size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
  BOOST_TEST(held_after(1) < before + 3000);
  BOOST_TEST(held_after(200'000) < before + 3000);
  far.close();
  echo.join();
}

BOOST_AUTO_TEST_CASE(each_call_can_give_its_error_as_a_value) {
  std::array<char, 4> buffer{};
  const auto is = [&](int expected) { return error == std::errc(expected); };
  BOOST_TEST((near.read(buffer, 1ms, error) == 0 && is(ETIMEDOUT)));
  BOOST_TEST((!near.wait_readable(1ms, error) && !error));
  BOOST_TEST((!listener.accept(1ms, error) && is(ETIMEDOUT)));
  BOOST_TEST((!Socket::listen(listener.local_address(), 0, error) && is(EADDRINUSE)));
  BOOST_TEST((!Socket::connect("no port", {}, error) && is(EINVAL)));
  BOOST_TEST((far.write_all("ab", {}, error) == 2 && !error));
  near.wait_readable();
  reset();
  BOOST_TEST((near.read_all(buffer, kAmple, error) == 2 && is(ECONNRESET)));
  BOOST_TEST((near.write_all("x", {}, error) == 0 && is(EPIPE)));
  BOOST_TEST((near.peer_address(error).empty() && is(ENOTCONN)));
  stream.queue("kept");
  stream.flush(error);
  BOOST_TEST((stream.queued() == 4 && is(EPIPE)));
  near.close(error);
  BOOST_TEST(!error);
  BOOST_TEST((!near.wait_writable({}, error) && is(EBADF)));
  BOOST_TEST((far.read(buffer, {}, error) == 0 && is(EBADF)));
  near.shutdown(SHUT_WR, error);
  BOOST_TEST(is(EBADF));
  BOOST_TEST(is_cancellable([&] { static_cast<void>(listener.accept({}, error)); }));
}

BOOST_AUTO_TEST_SUITE_END()
