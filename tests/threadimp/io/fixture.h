// What the I/O tests share. The master's frames are never copied, so their threads may capture a
// test case's locals by reference.

#ifndef TESTS_THREADIMP_IO_FIXTURE_H_
#define TESTS_THREADIMP_IO_FIXTURE_H_

#include <fcntl.h>
#include <sys/socket.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <functional>
#include <memory>
#include <string>
#include <utility>

constexpr int64_t kBrief = 2'000;
constexpr int64_t kAmple = 60'000'000;  // Reached only if something hangs.

struct Package {
  Package() {
    const Thread_Module_Options options{sizeof options, 256 << 10, 0};
    Thread_Module_Init(&options);
  }
};

inline ThreadImp* start(std::function<void()> body, size_t stack_bytes = 0) {
  const Thread_Options options{sizeof options, nullptr, stack_bytes, 0, 0};
  const auto run = [](intptr_t function, intptr_t, intptr_t) {
    (*std::unique_ptr<std::function<void()>>(reinterpret_cast<std::function<void()>*>(function)))();
  };
  return Thread_Create_With(&options, run, reinterpret_cast<intptr_t>(new auto(std::move(body))), 0,
                            0);
}

inline void run_all() { BOOST_REQUIRE_EQUAL(Thread_Run(), 0); }

// The errno of a call that fails with -1, or 0.
inline int error_of(ssize_t result) { return result < 0 ? errno : 0; }

// Two connected descriptors. Of a pipe, `near` is the end that reads.
struct Ends {
  Ends(int near_fd, int far_fd) : near(near_fd), far(far_fd) {}
  Ends(const Ends&) = delete;
  ~Ends() {
    close(near);
    close(far);
  }

  static void close(int& fd) { Thread_Close(std::exchange(fd, -1)); }

  int near;
  int far;
};

inline Ends pipe_ends(int flags = O_NONBLOCK) {
  std::array<int, 2> fds{};
  BOOST_REQUIRE_EQUAL(pipe2(fds.data(), flags), 0);
  return {fds[0], fds[1]};
}

inline Ends local_ends(int type = SOCK_STREAM | SOCK_NONBLOCK) {
  std::array<int, 2> fds{};
  BOOST_REQUIRE_EQUAL(socketpair(AF_UNIX, type, 0, fds.data()), 0);
  return {fds[0], fds[1]};
}

inline std::string address_of(int fd) {
  std::array<char, THREAD_ADDRESS_MAX> text{};
  BOOST_REQUIRE_EQUAL(Thread_Local_Address(fd, text.data(), text.size()), 0);
  return text.data();
}

inline Ends tcp_ends() {
  const Ends listener(Thread_Listen("127.0.0.1:0", 0), -1);
  const int client = Thread_Connect_To(address_of(listener.near).c_str(), kAmple);
  BOOST_REQUIRE_GE(client, 0);
  return {Thread_Accept(listener.near, nullptr, nullptr, kAmple), client};
}

inline void put(int fd, const std::string& text) {
  BOOST_REQUIRE_EQUAL(Thread_Write_All(fd, text.data(), text.size(), kAmple), text.size());
}

// What one read gives.
inline std::string get(int fd) {
  std::array<char, 256> buffer{};
  const ssize_t count = Thread_Read(fd, buffer.data(), buffer.size(), kAmple);
  return count < 0 ? "errno " + std::to_string(errno) : std::string(buffer.data(), count);
}

inline int read_error(int fd, int64_t timeout = kAmple) {
  char byte = 0;
  return error_of(Thread_Read(fd, &byte, 1, timeout));
}

inline void fill(int fd) {
  const std::string block(4096, 'x');
  while (Thread_Write(fd, block.data(), block.size(), 0) > 0) {
  }
}

#endif  // TESTS_THREADIMP_IO_FIXTURE_H_
