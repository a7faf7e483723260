// Reading, writing and sockets.

#include <netinet/in.h>
#include <pty.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <termios.h>

#include <csignal>
#include <cstring>
#include <random>

#include "tests/support/child.h"
#include "tests/threadimp/io/fixture.h"

namespace {

Ends terminal_ends(bool raw) {
  int keyboard = -1;
  int terminal = -1;
  BOOST_REQUIRE_EQUAL(openpty(&keyboard, &terminal, nullptr, nullptr, nullptr), 0);
  termios modes{};
  tcgetattr(terminal, &modes);
  if (raw) cfmakeraw(&modes);
  tcsetattr(terminal, TCSANOW, &modes);
  return {terminal, keyboard};
}

// Runs `check` on every kind of stream, attached and not.
void on_every_stream(const std::function<void(Ends&)>& check) {
  const std::pair<const char*, Ends (*)()> kinds[] = {
      {"pipe", [] { return pipe_ends(); }},
      {"blocking pipe", [] { return pipe_ends(0); }},
      {"local socket", [] { return local_ends(); }},
      {"blocking local socket", [] { return local_ends(SOCK_STREAM); }},
      {"TCP", tcp_ends},
      {"blocking terminal", [] { return terminal_ends(true); }}};
  for (const auto& [name, open] : kinds) {
    for (const bool attached : {false, true}) {
      BOOST_TEST_CONTEXT(name << (attached ? ", attached" : "")) {
        Ends ends = open();
        if (attached)
          BOOST_REQUIRE_EQUAL(Thread_Attach_Fd(ends.near) | Thread_Attach_Fd(ends.far), 0);
        check(ends);
      }
    }
  }
}

// A socket with a name of the kernel's choosing: on loopback, or in the abstract namespace.
struct Bound {
  Bound(int family, int type) : fd(socket(family, type, 0)) {
    const sockaddr_in any_port{static_cast<sa_family_t>(family), 0, {htonl(INADDR_LOOPBACK)}, {}};
    BOOST_REQUIRE_EQUAL(bind(fd, reinterpret_cast<const sockaddr*>(&any_port),
                             family == AF_UNIX ? sizeof(sa_family_t) : sizeof any_port),
                        0);
    getsockname(fd, address(), &length);
  }
  ~Bound() { Thread_Close(fd); }
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&storage); }

  int fd;
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(streams, Package)

BOOST_AUTO_TEST_CASE(bytes_arrive_intact_through_swapped_locals) {
  on_every_stream([](Ends& ends) {
    std::mt19937 random(1);
    std::string sent(300'000, 0);
    for (char& byte : sent) byte = static_cast<char>(random());
    std::string received;
    const int flags = fcntl(ends.far, F_GETFL);
    start([&] {
      while (received.size() < sent.size()) {
        std::array<char, 3000> local{};
        const ssize_t count = Thread_Read(ends.near, local.data(), 1 + (random() % 3000), kAmple);
        if (count <= 0) return;
        received.append(local.data(), count);
      }
    });
    start([&] { put(ends.far, sent); });
    run_all();
    BOOST_CHECK(received == sent);
    BOOST_CHECK_EQUAL(fcntl(ends.far, F_GETFL), flags);
  });
}

BOOST_AUTO_TEST_CASE(reads_and_writes_time_out) {
  on_every_stream([](Ends& ends) {
    put(ends.far, "a");
    BOOST_CHECK_EQUAL(get(ends.near), "a");
    BOOST_CHECK_EQUAL(read_error(ends.near, 0), ETIMEDOUT);
    const int64_t began = Thread_Now();
    BOOST_CHECK_EQUAL(read_error(ends.near, kBrief), ETIMEDOUT);
    BOOST_CHECK_GE(Thread_Now() - began, kBrief);
    BOOST_CHECK_EQUAL(Thread_Read(ends.near, nullptr, 0, kAmple), 0);

    static const std::string too_much(16 << 20, 'x');
    const size_t written = Thread_Write_All(ends.far, too_much.data(), too_much.size(), kBrief);
    BOOST_CHECK_EQUAL(errno, ETIMEDOUT);
    BOOST_CHECK(0 < written && written < too_much.size());
  });
}

BOOST_AUTO_TEST_CASE(a_wait_ends_by_cancel_ready_or_close) {
  on_every_stream([](Ends& ends) {
    std::array<int, 3> errors{};
    ThreadImp* cancelled = start([&] { errors[0] = read_error(ends.near); });
    ThreadImp* readied = start([&] { errors[1] = read_error(ends.near); });
    start([&] { errors[2] = read_error(ends.near); });
    Thread_Dispatch();
    Thread_Cancel(cancelled);
    Thread_Ready(readied);
    Thread_Dispatch();
    Ends::close(ends.near);
    run_all();
    BOOST_CHECK(errors == (std::array{ECANCELED, EINTR, EBADF}));
  });
}

BOOST_AUTO_TEST_CASE(read_all_tells_the_end_from_an_error) {
  Ends ends = pipe_ends();
  put(ends.far, "abc");
  std::array<char, 8> buffer{};
  BOOST_CHECK_EQUAL(Thread_Read_All(ends.near, buffer.data(), 2, 0), 2U);
  Ends::close(ends.far);
  errno = EIO;
  BOOST_CHECK_EQUAL(Thread_Read_All(ends.near, buffer.data(), 8, kAmple), 1U);
  BOOST_CHECK_EQUAL(errno, 0);
}

BOOST_AUTO_TEST_CASE(a_trickle_does_not_restart_the_timeout) {
  const Ends ends = pipe_ends();
  ThreadImp* trickle = start([&] {
    // The cancel may come when the sleep has already ended.
    while (Thread_Sleep(1000) == 0 && Thread_Cancelled() == 0) put(ends.far, "x");
  });
  std::array<char, 1000> buffer{};
  BOOST_CHECK_LT(Thread_Read_All(ends.near, buffer.data(), buffer.size(), 20'000), buffer.size());
  BOOST_CHECK_EQUAL(errno, ETIMEDOUT);
  Thread_Cancel(trickle);
  run_all();
}

BOOST_AUTO_TEST_CASE(writing_to_a_closed_peer_raises_no_signal) {
  const support::Outcome outcome = support::run_in_child([] {
    std::signal(SIGPIPE, SIG_DFL);
    for (Ends (*open)() : {+[] { return pipe_ends(); }, +[] { return pipe_ends(0); },
                           +[] { return local_ends(); }}) {
      Ends ends = open();
      Ends::close(ends.near);
      if (error_of(Thread_Write(ends.far, "x", 1, -1)) != EPIPE) _exit(1);
    }
    Ends ends = local_ends();
    Ends::close(ends.near);
    if (error_of(Thread_Send(ends.far, "x", 1, 0, -1)) != EPIPE) _exit(2);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    if (sigismember(&mask, SIGPIPE) != 0) _exit(3);

    // One that the program has pending is its own, and stays.
    sigaddset(&mask, SIGPIPE);
    sigprocmask(SIG_BLOCK, &mask, nullptr);
    std::raise(SIGPIPE);
    Ends broken = pipe_ends();
    Ends::close(broken.near);
    Thread_Write(broken.far, "x", 1, -1);
    sigpending(&mask);
    if (sigismember(&mask, SIGPIPE) != 1) _exit(4);
  });
  BOOST_CHECK_EQUAL(outcome.status, 0);
}

BOOST_AUTO_TEST_CASE(a_terminal_gives_whole_lines) {
  const Ends ends = terminal_ends(false);
  put(ends.far, "half");
  BOOST_CHECK_EQUAL(read_error(ends.near, kBrief), ETIMEDOUT);
  put(ends.far, " done\nnext\n\4");
  BOOST_CHECK_EQUAL(get(ends.near), "half done\n");
  BOOST_CHECK_EQUAL(get(ends.near), "next\n");
  BOOST_CHECK_EQUAL(get(ends.near), "");
}

BOOST_AUTO_TEST_CASE(files_and_wrong_descriptors_answer_at_once) {
  const Ends file(memfd_create("file", 0), -1);
  const std::string text(100'000, 'f');
  BOOST_CHECK_EQUAL(Thread_Write(file.near, text.data(), text.size(), -1), 100'000);
  lseek(file.near, -2, SEEK_END);
  BOOST_CHECK_EQUAL(get(file.near), "ff");

  const Ends ends = pipe_ends(0);
  BOOST_CHECK_EQUAL(read_error(ends.far), EBADF);
  BOOST_CHECK_EQUAL(error_of(Thread_Write(ends.near, "x", 1, kAmple)), EBADF);
  for (const int fd : {-1, 1'000'000'000}) {
    BOOST_CHECK_EQUAL(read_error(fd), EBADF);
    BOOST_CHECK_EQUAL(Thread_Attach_Fd(fd), EBADF);
    BOOST_CHECK_EQUAL(error_of(Thread_Close(fd)), EBADF);
  }
}

BOOST_AUTO_TEST_CASE(an_ever_ready_descriptor_starves_nobody_and_hides_no_cancel) {
  const Ends zeros(open("/dev/zero", O_RDONLY), -1);
  const Ends ends = pipe_ends();
  int error = 0;
  ThreadImp* glutton = start([&] {
    while (error == 0) error = read_error(zeros.near, -1);
  });
  start([&] {
    get(ends.near);
    Thread_Cancel(glutton);
  });
  start([&] {
    Thread_Sleep(kBrief);
    put(ends.far, "x");
  });
  run_all();
  BOOST_CHECK_EQUAL(error, ECANCELED);
}

BOOST_AUTO_TEST_CASE(waiting_for_a_file_that_is_always_ready_starves_nobody) {
  const Ends file(memfd_create("file", 0), -1);
  int error = 0;
  bool ended = false;
  ThreadImp* glutton = start([&] {
    for (int count = 0; count < 1000 && error == 0; ++count) {
      error = Thread_Wait_Fd(file.near, POLLIN, -1);
    }
    ended = true;
  });
  start([&] {
    if (!ended) Thread_Cancel(glutton);
  });
  run_all();
  BOOST_CHECK_EQUAL(error, ECANCELED);
}

BOOST_AUTO_TEST_CASE(a_woken_reader_never_reads_the_next_holder_of_its_number) {
  Ends first = pipe_ends();
  const Ends second = pipe_ends();
  const int number = first.near;
  put(second.far, "private");
  int error = 0;
  start([&] {
    Thread_Wait_Fd(number, POLLIN, kAmple);
    Thread_Close(number);
    dup2(second.near, number);
  });
  start([&] { error = read_error(number); });
  Thread_Dispatch();
  put(first.far, "x");
  run_all();
  BOOST_CHECK_EQUAL(error, EBADF);
  BOOST_CHECK_EQUAL(get(number), "private");
}

// A short read of an attached TCP socket is taken to have emptied it. These are the exceptions.
BOOST_AUTO_TEST_CASE(a_short_read_hides_neither_the_end_nor_urgent_data) {
  for (const bool urgent : {false, true}) {
    const Ends ends = tcp_ends();
    Thread_Attach_Fd(ends.near);
    std::string seen;
    start([&] {
      seen = get(ends.near) + "|";
      const int64_t began = Thread_Now();
      seen += get(ends.near);
      BOOST_CHECK_LT(Thread_Now() - began, kAmple);
    });
    Thread_Dispatch();
    put(ends.far, "before");
    if (urgent) {
      Thread_Send(ends.far, "!", 1, MSG_OOB, kAmple);
      put(ends.far, "after");
    } else {
      shutdown(ends.far, SHUT_WR);
    }
    run_all();
    BOOST_CHECK_EQUAL(seen, urgent ? "before|after" : "before|");
  }
}

BOOST_AUTO_TEST_CASE(input_after_a_short_read_is_seen_even_with_no_time_to_wait) {
  const Ends ends = tcp_ends();
  Thread_Attach_Fd(ends.near);
  put(ends.far, "a");
  BOOST_CHECK_EQUAL(get(ends.near), "a");
  put(ends.far, "b");
  pollfd arrival{ends.near, POLLIN, 0};
  poll(&arrival, 1, -1);
  BOOST_CHECK_EQUAL(read_error(ends.near, 0), 0);
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_FIXTURE_TEST_SUITE(sockets, Package)

BOOST_AUTO_TEST_CASE(blocking_sockets_accept_and_connect_without_stalling) {
  Bound listener(AF_INET, SOCK_STREAM);
  BOOST_CHECK_EQUAL(error_of(Thread_Accept(listener.fd, nullptr, nullptr, kAmple)), EINVAL);
  listen(listener.fd, 1);
  BOOST_CHECK_EQUAL(error_of(Thread_Accept(listener.fd, nullptr, nullptr, kBrief)), ETIMEDOUT);
  Ends ends(-1, socket(AF_INET, SOCK_STREAM, 0));
  start([&] {
    sockaddr_in peer{};
    socklen_t length = sizeof peer;
    ends.near = Thread_Accept(listener.fd, reinterpret_cast<sockaddr*>(&peer), &length, kAmple);
    BOOST_CHECK_EQUAL("127.0.0.1:" + std::to_string(ntohs(peer.sin_port)), address_of(ends.far));
  });
  start([&] {
    BOOST_CHECK_EQUAL(Thread_Connect(ends.far, listener.address(), listener.length, kAmple), 0);
  });
  run_all();
  BOOST_CHECK_EQUAL(fcntl(ends.far, F_GETFL) & O_NONBLOCK, 0);
  BOOST_CHECK_EQUAL(fcntl(ends.near, F_GETFL) & O_NONBLOCK, O_NONBLOCK);
  BOOST_CHECK_EQUAL(fcntl(ends.near, F_GETFD), FD_CLOEXEC);
  BOOST_CHECK_EQUAL(error_of(Thread_Connect(ends.far, listener.address(), listener.length, kAmple)),
                    EISCONN);
}

BOOST_AUTO_TEST_CASE(connecting_reports_a_refusal_and_leaks_nothing) {
  const Bound deaf(AF_INET, SOCK_STREAM);
  const int next_number = pipe_ends().near;
  BOOST_CHECK_EQUAL(error_of(Thread_Connect_To(address_of(deaf.fd).c_str(), kAmple)), ECONNREFUSED);
  BOOST_CHECK_EQUAL(pipe_ends().near, next_number);
}

BOOST_AUTO_TEST_CASE(connecting_waits_for_room_in_a_full_queue) {
  for (const int family : {AF_INET, AF_UNIX}) {
    Bound listener(family, SOCK_STREAM);
    listen(listener.fd, 0);
    const Ends clients(socket(family, SOCK_STREAM, 0), socket(family, SOCK_STREAM, 0));
    const auto connect_error = [&](int fd, int64_t timeout) {
      return error_of(Thread_Connect(fd, listener.address(), listener.length, timeout));
    };
    BOOST_CHECK_EQUAL(connect_error(clients.near, kAmple), 0);
    Thread_Wait_Fd(listener.fd, POLLIN, kAmple);
    BOOST_CHECK_EQUAL(connect_error(clients.far, 3 * kBrief), ETIMEDOUT);
    start([&] { Thread_Close(Thread_Accept(listener.fd, nullptr, nullptr, kAmple)); });
    BOOST_CHECK_EQUAL(connect_error(clients.far, kAmple), 0);
    run_all();
  }
}

BOOST_AUTO_TEST_CASE(datagrams_keep_their_bounds_and_addresses) {
  Bound receiver(AF_INET, SOCK_DGRAM);
  Bound sender(AF_INET, SOCK_DGRAM);
  Thread_Attach_Fd(receiver.fd);
  start([&] {
    std::array<char, 16> buffer{};
    BOOST_CHECK_EQUAL(Thread_Receive(receiver.fd, buffer.data(), 16, MSG_PEEK, kAmple), 3);
    for (const int expected : {3, 0, 1}) {
      sockaddr_storage from{};
      socklen_t length = sizeof from;
      BOOST_CHECK_EQUAL(Thread_Receive_From(receiver.fd, buffer.data(), 16, 0,
                                            reinterpret_cast<sockaddr*>(&from), &length, kAmple),
                        expected);
      BOOST_CHECK_EQUAL(std::memcmp(&from, sender.address(), sender.length), 0);
    }
  });
  Thread_Dispatch();
  for (const int size : {3, 0, 1}) {
    Thread_Send_To(sender.fd, "abc", size, 0, receiver.address(), receiver.length, kAmple);
  }
  run_all();
  char byte = 0;
  BOOST_CHECK_EQUAL(error_of(Thread_Receive(receiver.fd, &byte, 1, MSG_DONTWAIT, -1)), EAGAIN);
  BOOST_CHECK_EQUAL(error_of(Thread_Receive(receiver.fd, &byte, 1, MSG_WAITALL, -1)), EINVAL);
}

BOOST_AUTO_TEST_CASE(a_local_datagram_waits_for_room_that_another_sender_took) {
  Bound receiver(AF_UNIX, SOCK_DGRAM);
  const Bound flooder(AF_UNIX, SOCK_DGRAM);
  const Bound sender(AF_UNIX, SOCK_DGRAM);
  Thread_Attach_Fd(sender.fd);
  const auto send_from = [&](const Bound& socket, int64_t timeout) {
    return Thread_Send_To(socket.fd, "x", 1, 0, receiver.address(), receiver.length, timeout);
  };
  while (send_from(flooder, 0) == 1) {
  }
  start([&] {
    Thread_Sleep(kBrief);
    get(receiver.fd);
  });
  BOOST_CHECK_EQUAL(send_from(sender, kAmple), 1);
  run_all();
}

BOOST_AUTO_TEST_CASE(messages_gather_and_scatter) {
  const Ends ends = local_ends(SOCK_SEQPACKET);
  std::string text = "....";
  const auto message_of = [](std::array<iovec, 2>& parts) {
    msghdr message{};
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    return message;
  };
  start([&] {
    std::array parts{iovec{&text[2], 2}, iovec{text.data(), 2}};
    msghdr message = message_of(parts);
    BOOST_CHECK_EQUAL(Thread_Receive_Message(ends.near, &message, 0, kAmple), 4);
  });
  Thread_Dispatch();
  std::string letters = "abcd";
  std::array parts{iovec{letters.data(), 1}, iovec{&letters[1], 3}};
  const msghdr message = message_of(parts);
  BOOST_CHECK_EQUAL(Thread_Send_Message(ends.far, &message, 0, kAmple), 4);
  run_all();
  BOOST_CHECK_EQUAL(text, "cdab");
}

BOOST_AUTO_TEST_CASE(only_shared_listeners_share_an_address) {
  const Ends first(Thread_Listen("localhost:0", THREAD_LISTEN_SHARED), -1);
  const std::string address = address_of(first.near);
  BOOST_CHECK_EQUAL(error_of(Thread_Listen(address.c_str(), 0)), EADDRINUSE);
  const Ends second(Thread_Listen(address.c_str(), THREAD_LISTEN_SHARED), -1);
  BOOST_CHECK_EQUAL(address_of(second.near), address);
}

BOOST_AUTO_TEST_CASE(addresses_are_checked) {
  for (const std::string& bad : std::initializer_list<std::string>{
           "", ":", "80", ":80", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
           "127.0.0.1:80x", "127.1:80", "::1:80", "[]:80", "[:80", "[::1:80", "name.invalid:80",
           std::string(1000, '1') + ":80"}) {
    BOOST_CHECK_MESSAGE(error_of(Thread_Listen(bad.c_str(), 0)) == EINVAL, bad);
  }
  BOOST_CHECK_EQUAL(error_of(Thread_Listen(nullptr, 0)), EINVAL);
  BOOST_CHECK_EQUAL(error_of(Thread_Listen("127.0.0.1:0", 2)), EINVAL);

  const Ends tcp = tcp_ends();
  std::array<char, THREAD_ADDRESS_MAX> text{};
  BOOST_CHECK_EQUAL(Thread_Peer_Address(tcp.near, text.data(), text.size()), 0);
  BOOST_CHECK_EQUAL(text.data(), address_of(tcp.far));
  BOOST_CHECK_EQUAL(error_of(Thread_Peer_Address(tcp.near, text.data(), 9)), ENOSPC);
  const Ends local = local_ends();
  BOOST_CHECK_EQUAL(error_of(Thread_Local_Address(local.near, text.data(), text.size())),
                    EAFNOSUPPORT);

  const Ends v6(Thread_Listen("[::1]:0", 0), -1);
  if (v6.near >= 0) {
    BOOST_CHECK(address_of(v6.near).starts_with("[::1]:"));
  } else {
    BOOST_CHECK(errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT);  // A machine without IPv6.
  }
}

BOOST_AUTO_TEST_SUITE_END()
