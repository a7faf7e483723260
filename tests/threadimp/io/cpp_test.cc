// The C++ classes over I/O, signals and blocking calls.

#include <atomic>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <threadimp/blocking.hpp>
#include <threadimp/io.hpp>
#include <threadimp/signal.hpp>

#include "tests/support/child.h"
#include "tests/threadimp/io/fixture.h"

namespace {

using namespace std::chrono_literals;
using threadimp::call_blocking;
using threadimp::Socket;
using threadimp::spawn;

int thrown_by(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

struct Connection : Package {
  Socket listener = Socket::listen("127.0.0.1:0");
  Socket client = Socket::connect(listener.local_address());
  Socket server = listener.accept();
  std::array<char, 4> buffer{};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cpp_api, Connection)

BOOST_AUTO_TEST_CASE(a_transfer_survives_thread_ready_and_ends_with_the_input) {
  BOOST_CHECK_EQUAL(server.peer_address(), client.local_address());
  const auto reader = spawn([socket = server] {
    std::string text(8, '.');
    text.resize(socket.read_all(text));
    return text;
  });
  client.write_all("abc");
  BOOST_CHECK(!reader.wait_for(2ms));
  Thread_Ready(reader.native_handle());
  client.write_all("de");
  client.shutdown();
  BOOST_CHECK_EQUAL(reader.join(), "abcde");
}

BOOST_AUTO_TEST_CASE(failures_and_deadlines_are_reported) {
  BOOST_CHECK(!server.wait_readable(1ms));
  BOOST_CHECK(server.wait_writable(0s));
  BOOST_CHECK(server.wait_writable(std::chrono::steady_clock::now() + 1ns));
  BOOST_CHECK_EQUAL(thrown_by([&] { std::ignore = server.read(buffer, 1ms); }), ETIMEDOUT);
  BOOST_CHECK_EQUAL(thrown_by([&] { std::ignore = listener.accept(1ms); }), ETIMEDOUT);
  BOOST_CHECK_EQUAL(thrown_by([] { Socket::listen(std::string("127.0.0.1:0\0x", 13)); }), EINVAL);
  BOOST_CHECK_EQUAL(thrown_by([] { const threadimp::Descriptor none(open("", O_RDONLY)); }),
                    ENOENT);
  client.shutdown();
  BOOST_CHECK_EQUAL(thrown_by([&] { client.write_all("x"); }), EPIPE);
}

BOOST_AUTO_TEST_CASE(cancelling_unwinds_and_the_last_copy_closes) {
  const auto reader = spawn([socket = server] { socket.wait_readable(); });
  server = listener;
  BOOST_CHECK(!client.wait_readable(2ms));
  reader.cancel();
  reader.join();
  BOOST_CHECK_EQUAL(client.read(buffer, 60s), 0U);
}

BOOST_AUTO_TEST_CASE(a_file_that_is_always_ready_starves_nobody_and_hides_no_cancel) {
  const threadimp::Descriptor zeros(open("/dev/zero", O_RDONLY));
  for (const bool reads : {false, true}) {
    int rounds = 0;
    const auto glutton = spawn([&] {
      for (; rounds < 1000 && zeros.wait_readable(); ++rounds) {
        if (reads) std::ignore = zeros.read(buffer);
      }
    });
    spawn([glutton] { glutton.cancel(); }).join();
    glutton.join();
    BOOST_CHECK_GT(rounds, 0);
    BOOST_CHECK_LE(rounds, 32);
  }
}

BOOST_AUTO_TEST_CASE(closing_reaches_every_copy) {
  const auto reader = spawn([socket = server] { socket.wait_readable(); });
  Thread_Dispatch();
  server.close();
  BOOST_CHECK_EQUAL(thrown_by([&] { reader.join(); }), EBADF);
  BOOST_CHECK_EQUAL(thrown_by([&] { std::ignore = server.read(buffer); }), EBADF);
  BOOST_CHECK_EQUAL(thrown_by([&] { server.wait_readable(); }), EBADF);
}

BOOST_AUTO_TEST_CASE(another_kernel_thread_gets_a_socket_only_by_release) {
  server.write_all("a");
  std::thread([&] {
    support::check_fault({"Descriptor", "another kernel thread"}, [&] { server.write_all("x"); });
  }).join();
  std::thread([fd = server.release()] { Socket(fd).write_all("b"); }).join();
  BOOST_CHECK_EQUAL(std::string(buffer.data(), client.read_all(buffer)), "ab");
}

BOOST_AUTO_TEST_CASE(signals_are_awaited_through_any_copy) {
  const threadimp::Signals signals{SIGUSR1};
  BOOST_CHECK(!signals.wait_for(1ms));
  const auto waiter = spawn([signals] { return signals.wait(); });
  std::raise(SIGUSR1);
  BOOST_CHECK_EQUAL(waiter.join(), SIGUSR1);
  BOOST_CHECK_EQUAL(thrown_by([] { const threadimp::Signals none{SIGKILL}; }), EINVAL);
}

BOOST_AUTO_TEST_CASE(a_blocking_call_gives_its_result_or_exception) {
  const auto caller = spawn([] {
    const std::string local = "text";
    return call_blocking([local](std::unique_ptr<int> size) { return local.substr(0, *size); },
                         std::make_unique<int>(3));
  });
  BOOST_CHECK_EQUAL(caller.join(), "tex");
  BOOST_CHECK_THROW(call_blocking([] { throw std::range_error("far"); }), std::range_error);
}

BOOST_AUTO_TEST_CASE(an_abandoned_call_is_destroyed) {
  const auto stage = std::make_shared<std::atomic<int>>(0);
  const auto caller = spawn([stage] {
    call_blocking([stage] {
      for (*stage = 1; *stage != 2;) usleep(500);
      return stage;
    });
  });
  while (*stage != 1) Thread_Sleep(500);
  caller.cancel();
  caller.join();
  BOOST_CHECK_GT(stage.use_count(), 1);
  *stage = 2;
  while (stage.use_count() > 1) Thread_Sleep(500);
}

BOOST_AUTO_TEST_CASE(a_local_is_refused_wherever_the_caller_could_leave_it) {
  const auto lend_local = [](threadimp::Deadline deadline) {
    int local = 0;
    return thrown_by([&] { threadimp::call_blocking_for(deadline, [&local] { local = 1; }); });
  };
  BOOST_CHECK_EQUAL(spawn(lend_local, threadimp::Deadline{}).join(), EFAULT);
  BOOST_CHECK_EQUAL(spawn({.stack_bytes = 1 << 18}, lend_local, threadimp::Deadline{}).join(),
                    EFAULT);
  BOOST_CHECK_EQUAL(lend_local(60s), EFAULT);
  BOOST_CHECK_EQUAL(lend_local({}), 0);
}

BOOST_AUTO_TEST_SUITE_END()
