// Plain blocking code, which prints every result, errno and descriptor flag that it sees. It is
// linked with and without the hooks, and same_results.sh compares what the programs print.
//
// usage: scenes kernel|swapped|static
//
// A scene's peer is a kernel thread, or else a thread of the same scheduler, which can run only if
// the call under test parks. No result may depend on whether the call has begun when the peer acts.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <threadimp.h>
#include <threads.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/faults/check.h"

extern "C" {
ssize_t __read_chk(int, void*, size_t, size_t);
ssize_t __recv_chk(int, void*, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void*, size_t, size_t, int, sockaddr*, socklen_t*);
int __poll_chk(pollfd*, nfds_t, int, size_t);
int __ppoll_chk(pollfd*, nfds_t, const timespec*, const sigset_t*, size_t);
}

namespace {

constexpr int kUntouched = EDOM;
constexpr size_t kLarge = 3 << 20;  // More than a pipe or a socket here holds.
constexpr timespec kBrief{0, 5'000'000};

void show(const char* call, long result) {
  const int error = errno;
  std::printf("  %s = %ld, %s\n", call, result, strerrorname_np(error));
}

#define SHOW(...) (errno = kUntouched, show(#__VA_ARGS__, static_cast<long>(__VA_ARGS__)))

std::string_view mode;
std::atomic<int> peers = 0;
std::atomic<int> signals = 0;

// The function is moved to the heap, and must capture by value.
void start(std::function<void()> body) {
  if (mode == "kernel") return std::thread(std::move(body)).detach();
  const Thread_Options options{sizeof options, nullptr, mode == "static" ? 256U << 10 : 0, 0, 0};
  const auto run = [](intptr_t function, intptr_t, intptr_t) {
    (*std::unique_ptr<std::function<void()>>(reinterpret_cast<std::function<void()>*>(function)))();
  };
  CHECK(Thread_Create_With(&options, run, reinterpret_cast<intptr_t>(new auto(std::move(body))), 0,
                           0));
}

void later(const std::function<void()>& body) {
  ++peers;
  start([body] {
    usleep(3000);
    body();
    --peers;
  });
}

void await_peers() {
  while (peers > 0) usleep(500);
}

void put(int fd, std::string_view text) {
  CHECK(write(fd, text.data(), text.size()) == std::ssize(text));
}

void put_later(int fd, std::string_view text) {
  later([=] { put(fd, text); });
}

const std::string& pattern() {
  static const std::string text = [] {
    std::string bytes(kLarge, '\0');
    for (size_t index = 0; index < kLarge; ++index)
      bytes[index] = static_cast<char>('a' + index % 23);
    return bytes;
  }();
  return text;
}

void expect_later(int fd, size_t size) {
  later([=] {
    std::string got(size, '\0');
    for (size_t done = 0; done < size;) {
      const ssize_t more = read(fd, &got[done], size - done);
      CHECK(more > 0);
      done += more;
    }
    CHECK(pattern().starts_with(got));
  });
}

void set_timeout(int fd, int option, suseconds_t microseconds) {
  const timeval time{0, microseconds};
  CHECK(setsockopt(fd, SOL_SOCKET, option, &time, sizeof time) == 0);
}

void fill(int fd) {
  while (send(fd, pattern().data(), 1000, MSG_DONTWAIT) > 0) {
  }
}

// Two descriptors, whose modes and timeouts are shown when the scene is over.
struct Ends {
  Ends(int near_fd, int far_fd) : near(near_fd), far(far_fd) {}
  Ends(const Ends&) = delete;
  ~Ends() {
    await_peers();
    for (const int fd : {near, far}) {
      timeval in{}, out{};
      socklen_t length = sizeof in;
      getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &in, &length);
      getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &out, &length);
      std::printf("  flags %o %d, timeouts %ld %ld\n", fcntl(fd, F_GETFL), fcntl(fd, F_GETFD),
                  in.tv_usec, out.tv_usec);
      close(fd);
    }
  }

  int near;
  int far;
};

struct Address {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  Address() = default;
  explicit Address(int fd) { CHECK(getsockname(fd, get(), &length) == 0); }
  sockaddr* get() const {
    return reinterpret_cast<sockaddr*>(const_cast<sockaddr_storage*>(&storage));
  }
};

// On loopback, or at a local name of the kernel's choosing.
int bound(int family, int type) {
  const int fd = socket(family, type, 0);
  sockaddr_in address{};
  address.sin_family = family;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int small = 16 << 10;
  setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
  setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  CHECK(bind(fd, reinterpret_cast<sockaddr*>(&address),
             family == AF_UNIX ? sizeof(sa_family_t) : sizeof address) == 0);
  return fd;
}

int listener(int family, int backlog = 8) {
  const int fd = bound(family, SOCK_STREAM);
  CHECK(listen(fd, backlog) == 0);
  return fd;
}

int connect_to(int fd, const Address& address) {
  return connect(fd, address.get(), address.length);
}

Ends local(int type = SOCK_STREAM) {
  std::array<int, 2> fds{};
  CHECK(socketpair(AF_UNIX, type, 0, fds.data()) == 0);
  return {fds[0], fds[1]};
}

Ends local_stream() { return local(); }

Ends tcp() {
  const int server = listener(AF_INET);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const int small = 64 << 10;
  setsockopt(client, SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
  CHECK(connect_to(client, Address(server)) == 0);
  const int accepted = accept(server, nullptr, nullptr);
  close(server);
  return {accepted, client};
}

Ends plain_pipe() {
  std::array<int, 2> fds{};
  CHECK(pipe(fds.data()) == 0);
  return {fds[0], fds[1]};
}

void set_raw(int fd, cc_t least, cc_t tenths) {
  termios modes{};
  CHECK(tcgetattr(fd, &modes) == 0);
  cfmakeraw(&modes);
  modes.c_cc[VMIN] = least;
  modes.c_cc[VTIME] = tenths;
  CHECK(tcsetattr(fd, TCSANOW, &modes) == 0);
}

Ends terminal() {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  CHECK(master >= 0 && unlockpt(master) == 0);
  const int slave = open(ptsname(master), O_RDWR | O_NOCTTY);
  set_raw(slave, 1, 0);
  return {slave, master};
}

// ---- The scenes ----

void streams(Ends (*make)()) {
  const Ends ends = make();
  const auto [in, out] = std::pair(ends.near, ends.far);
  std::array<char, 16> text{};
  const std::array<iovec, 3> parts{{{text.data(), 0}, {text.data(), 1}, {&text[1], 9}}};
  SHOW(read(in, text.data(), 0));
  SHOW(readv(in, parts.data(), 1));
  SHOW(readv(in, parts.data(), -(peers + 1)));
  SHOW(write(out, text.data(), 0));
  put_later(out, "one");
  SHOW(read(in, text.data(), text.size()));
  put_later(out, "four");
  SHOW(readv(in, parts.data(), 3));
  put_later(out, "fifth");
  SHOW(preadv2(in, parts.data(), 3, -1, 0));
  put_later(out, "x");
  SHOW(__read_chk(in, text.data(), 4, text.size()));
  std::puts(text.data());
  SHOW(preadv2(in, parts.data(), 3, 0, 0));

  const size_t size = make == terminal ? 200'000 : kLarge;
  char* bytes = const_cast<char*>(pattern().data());
  const std::array<iovec, 4> large{
      {{bytes, 7}, {bytes, 0}, {bytes + 7, 99'993}, {bytes + 100'000, size - 100'000}}};
  expect_later(in, size);
  SHOW(write(out, bytes, size));
  await_peers();
  expect_later(in, size);
  SHOW(writev(out, large.data(), 4));
  await_peers();
  expect_later(in, size);
  SHOW(pwritev2(out, large.data(), 4, -1, 0));
  await_peers();

  // The mode belongs to the open file, and may change where no hook sees it.
  const int copy = dup(in);
  syscall(SYS_fcntl, copy, F_SETFL, O_NONBLOCK);
  SHOW(read(in, text.data(), 1));
  syscall(SYS_fcntl, copy, F_SETFL, 0);
  close(copy);
  put_later(out, "y");
  SHOW(read(in, text.data(), 1));
}

void sockets(Ends (*make)()) {
  const Ends ends = make();
  const auto [in, out] = std::pair(ends.near, ends.far);
  std::array<char, 16> text{};
  SHOW(recv(in, text.data(), 1, MSG_DONTWAIT));
  SHOW(recv(in, text.data(), 1, MSG_OOB));
  put_later(out, "ab");
  SHOW(recv(in, text.data(), 9, MSG_PEEK));
  later([out = out] {
    put(out, "cd");
    usleep(3000);
    put(out, "efg");
  });
  if (make == tcp) SHOW(recv(in, text.data(), 5, MSG_PEEK | MSG_WAITALL));
  SHOW(recv(in, text.data(), 6, MSG_WAITALL));
  SHOW(__recv_chk(in, &text[6], 9, 10, 0));
  std::puts(text.data());
  put_later(out, "h");
  Address from;
  SHOW(__recvfrom_chk(in, text.data(), 9, 16, 0, from.get(), &from.length));
  SHOW(from.length);

  set_timeout(in, SO_RCVTIMEO, 20'000);
  SHOW(read(in, text.data(), 1));
  put(out, "ij");
  SHOW(recv(in, text.data(), 6, MSG_WAITALL));
  set_timeout(in, SO_RCVTIMEO, 0);

  const int file = memfd_create("file", 0);
  put(file, pattern());
  off_t offset = 0;
  expect_later(in, kLarge);
  SHOW(sendfile(out, file, &offset, kLarge + 5));
  SHOW(offset);
  close(file);
  await_peers();

  set_timeout(out, SO_SNDTIMEO, 20'000);
  const ssize_t part = send(out, pattern().data(), kLarge, 0);
  SHOW(part > 0 && part < static_cast<ssize_t>(kLarge));
  if (make != tcp) {
    fill(out);
    SHOW(write(out, pattern().data(), 1000));
  }
}

void ends_of_streams() {
  std::array<char, 8> text{};
  {
    const Ends ends = tcp();
    later([out = ends.far] {
      put(out, "ab");
      shutdown(out, SHUT_WR);
    });
    SHOW(recv(ends.near, text.data(), 5, MSG_WAITALL));
    SHOW(read(ends.near, text.data(), 5));
    SHOW(write(ends.far, "x", 1));
    SHOW(send(ends.far, "x", 1, MSG_NOSIGNAL));
  }
  {
    Ends ends = tcp();
    later([out = std::exchange(ends.far, -1)] {
      const linger abort{1, 0};
      setsockopt(out, SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
      put(out, "ab");
      usleep(3000);
      close(out);
    });
    SHOW(recv(ends.near, text.data(), 5, MSG_WAITALL));
    SHOW(read(ends.near, text.data(), 5));
    SHOW(read(ends.near, text.data(), 5));
  }
  for (const auto make : {tcp, plain_pipe}) {
    Ends ends = make();
    later([in = std::exchange(ends.near, -1)] {
      char byte = 0;
      CHECK(read(in, &byte, 1) == 1);
      close(in);
    });
    const ssize_t part = write(ends.far, pattern().data(), kLarge);
    SHOW(part > 0 && part < static_cast<ssize_t>(kLarge));
    SHOW(write(ends.far, "x", 1));
  }
  Ends ends = plain_pipe();
  later([out = std::exchange(ends.far, -1)] { close(out); });
  SHOW(read(ends.near, text.data(), 1));
  SHOW(signals.exchange(0));
}

void datagrams() {
  std::array<char, 8> text{};
  for (const int family : {AF_INET, AF_UNIX}) {
    const Ends ends(bound(family, SOCK_DGRAM), bound(family, SOCK_DGRAM));
    const auto send_later = [&](std::string_view bytes) {
      await_peers();
      later([=, out = ends.far, to = Address(ends.near)] {
        CHECK(sendto(out, bytes.data(), bytes.size(), 0, to.get(), to.length) >= 0);
      });
    };
    Address from;
    send_later("abc");
    SHOW(recvfrom(ends.near, text.data(), 8, MSG_WAITALL, from.get(), &from.length));
    SHOW(from.length);
    send_later("");
    SHOW(read(ends.near, text.data(), 8));
    iovec part{text.data(), 2};
    std::array<mmsghdr, 2> batch{};
    for (mmsghdr& item : batch) item.msg_hdr = {nullptr, 0, &part, 1, nullptr, 0, 0};
    send_later("too long");
    SHOW(recvmsg(ends.near, &batch[0].msg_hdr, MSG_TRUNC));
    SHOW(batch[0].msg_hdr.msg_flags);
    send_later("a");
    SHOW(recvmmsg(ends.near, batch.data(), 2, MSG_WAITFORONE, nullptr));
    CHECK(connect_to(ends.far, Address(ends.near)) == 0);
    SHOW(sendmmsg(ends.far, batch.data(), 1, 0));
    send_later("b");
    SHOW(recvmmsg(ends.near, batch.data(), 2, 0, nullptr));
    SHOW((batch[0].msg_len * 10) + batch[1].msg_len);
    later([in = ends.near] { shutdown(in, SHUT_RD); });
    SHOW(recv(ends.near, text.data(), 8, 0));
  }
  // No event tells an unconnected socket of room at a local address.
  const Ends ends(bound(AF_UNIX, SOCK_DGRAM), bound(AF_UNIX, SOCK_DGRAM));
  const Address to(ends.near);
  while (sendto(ends.far, "x", 1, MSG_DONTWAIT, to.get(), to.length) == 1) {
  }
  later([in = ends.near] {
    for (char byte = 0; recv(in, &byte, 1, MSG_DONTWAIT) == 1;) {
    }
  });
  SHOW(sendto(ends.far, "x", 1, 0, to.get(), to.length));
}

void passing_a_descriptor() {
  const Ends ends = local();
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int)) * 2> control{};
  msghdr message{};
  iovec part{const_cast<char*>(pattern().data()), kLarge};
  message = {nullptr, 0, &part, 1, control.data(), CMSG_SPACE(sizeof(int)), 0};
  *CMSG_FIRSTHDR(&message) = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &ends.far, sizeof(int));
  const auto passed = std::make_shared<std::atomic<int>>();
  later([passed, in = ends.near] {
    std::string bytes(kLarge, '\0');
    for (size_t done = 0; done < kLarge;) {
      alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
      iovec rest{&bytes[done], kLarge - done};
      msghdr got{nullptr, 0, &rest, 1, room.data(), room.size(), 0};
      done += recvmsg(in, &got, MSG_WAITALL);
      if (got.msg_controllen == 0) continue;
      ++*passed;
      close(*reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&got))));
    }
    CHECK(bytes == pattern());
  });
  SHOW(sendmsg(ends.far, &message, 0));
  await_peers();
  SHOW(*passed);
}

void connections() {
  for (const int family : {AF_INET, AF_UNIX}) {
    const Ends ends(listener(family, 0), socket(family, SOCK_STREAM, 0));
    const Address address(ends.near);
    SHOW(accept(ends.far, nullptr, nullptr));
    SHOW(accept4(ends.near, nullptr, nullptr, 1));
    later([=, client = ends.far] { CHECK(connect_to(client, address) == 0); });
    Address from;
    const int first = accept4(ends.near, from.get(), &from.length, SOCK_CLOEXEC);
    SHOW(from.length);
    await_peers();
    SHOW(connect_to(ends.far, address));
    SHOW(accept(ends.far, nullptr, nullptr));
    set_timeout(ends.near, SO_RCVTIMEO, 20'000);
    SHOW(accept(ends.near, nullptr, nullptr));
    set_timeout(ends.near, SO_RCVTIMEO, 0);

    // The first fills the queue.
    const Ends queued(socket(family, SOCK_STREAM, 0), socket(family, SOCK_STREAM, 0));
    SHOW(connect_to(queued.near, address));
    pollfd arrival{ends.near, POLLIN, 0};
    SHOW(poll(&arrival, 1, -1));
    set_timeout(queued.far, SO_SNDTIMEO, 20'000);
    SHOW(connect_to(queued.far, address));
    SHOW(connect_to(queued.far, address));
    set_timeout(queued.far, SO_SNDTIMEO, 0);
    if (family == AF_UNIX) {
      later([server = ends.near] { close(accept(server, nullptr, nullptr)); });
      SHOW(connect_to(queued.far, address));
      await_peers();
    }
    const Ends accepted(first, accept(ends.near, nullptr, nullptr));
    shutdown(queued.far, SHUT_RDWR);
    later([server = ends.near] { shutdown(server, SHUT_RDWR); });
    SHOW(accept(ends.near, nullptr, nullptr));
  }
  const Ends refusing(bound(AF_INET, SOCK_STREAM), socket(AF_INET, SOCK_STREAM, 0));
  SHOW(connect_to(refusing.far, Address(refusing.near)));
  SHOW(connect(refusing.far, Address(refusing.near).get(), 1));
  CHECK(listen(refusing.near, 1) == 0);
  SHOW(connect_to(refusing.far, Address(refusing.near)));
}

void other_files() {
  std::array<char, 8> text{};
  {
    const Ends ends = plain_pipe();
    SHOW(read(ends.far, text.data(), 1));
    SHOW(write(ends.near, text.data(), 1));
    SHOW(recv(ends.near, text.data(), 1, 0));
    SHOW(accept(ends.near, nullptr, nullptr));
    const Ends source = local();
    put_later(source.far, "abc");
    SHOW(splice(source.near, nullptr, ends.far, nullptr, 100, 0));
    fill(source.near);
    later([in = source.far] {
      for (std::array<char, 1000> bytes{}; recv(in, bytes.data(), 1000, MSG_DONTWAIT) > 0;) {
      }
    });
    SHOW(splice(ends.near, nullptr, source.near, nullptr, 100, 0));
  }
  {
    const Ends ends(eventfd(0, 0), epoll_create1(0));
    SHOW(read(ends.near, text.data(), 1));
    SHOW(read(ends.far, text.data(), 8));
    later([fd = ends.near] { eventfd_write(fd, 7); });
    eventfd_t value = 0;
    SHOW(eventfd_read(ends.near, &value));
    SHOW(value);
  }
  {
    const Ends ends(memfd_create("file", 0), open("/dev/full", O_RDWR));
    SHOW(write(ends.near, "abc", 3));
    SHOW(read(ends.near, text.data(), 8));
    SHOW(lseek(ends.near, 1, SEEK_SET));
    SHOW(read(ends.near, text.data(), 8));
    SHOW(write(ends.far, "abc", 3));
    SHOW(read(ends.far, text.data(), 8));
  }
  {
    const Ends ends = terminal();
    set_raw(ends.near, 0, 0);
    SHOW(read(ends.near, text.data(), 8));
    put_later(ends.near, "ab");
    SHOW(read(ends.far, text.data(), 8));
    set_raw(ends.near, 0, 1);
    SHOW(read(ends.near, text.data(), 8));
  }
  const std::string path = std::string(std::getenv("TEST_TMPDIR")) + "/fifo";
  CHECK(mkfifo(path.c_str(), 0600) == 0);
  Ends named(open(path.c_str(), O_RDONLY | O_NONBLOCK), -1);
  fcntl(named.near, F_SETFL, 0);
  SHOW(read(named.near, text.data(), 8));
  named.far = open(path.c_str(), O_WRONLY);
  unlink(path.c_str());
  put_later(named.far, "abc");
  SHOW(read(named.near, text.data(), 8));
  SHOW(read(-1, text.data(), 1));
  SHOW(write(999, text.data(), 1));
  SHOW(close(999));
}

void numbers_closed_behind_the_back() {
  for (int round = 0; round < 3; ++round) {
    const Ends ends = local(round == 1 ? SOCK_STREAM | SOCK_NONBLOCK : SOCK_STREAM);
    char byte = 0;
    if (round != 1) put_later(ends.far, "x");
    SHOW(read(ends.near, &byte, 1));
    await_peers();
    syscall(SYS_close, ends.near);
    std::fclose(fdopen(ends.far, "r"));
  }
}

void readiness() {
  const Ends ends = local();
  const auto [in, out] = std::pair(ends.near, ends.far);
  const int watcher = epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  CHECK(epoll_ctl(watcher, EPOLL_CTL_ADD, in, &event) == 0);
  std::array<pollfd, 3> requests{{{-1, POLLIN, 9}, {out, POLLIN, 9}, {in, POLLIN | POLLPRI, 9}}};
  fd_set readable, urgent;
  timeval time{};
  sigset_t mask;
  sigemptyset(&mask);
  const auto sets = [&](suseconds_t microseconds) {
    FD_ZERO(&readable);
    FD_SET(in, &readable);
    FD_SET(out, &readable);
    urgent = readable;
    time = {0, microseconds};
    return FD_SETSIZE;
  };
  const auto show_all = [&] {
    std::printf("  %d %d %d; %d %d %d; time left: %d\n", requests[0].revents, requests[1].revents,
                requests[2].revents, FD_ISSET(in, &readable), FD_ISSET(out, &readable),
                FD_ISSET(in, &urgent), time.tv_sec > 0 || time.tv_usec > 0);
  };
  sets(0);

#define SHOW_ALL(...) (SHOW(__VA_ARGS__), show_all())
  SHOW_ALL(poll(requests.data(), 3, 0));
  SHOW_ALL(poll(requests.data(), 3, 5));
  SHOW_ALL(poll(nullptr, 0, 5));
  SHOW_ALL(ppoll(requests.data(), 3, &kBrief, &mask));
  SHOW_ALL(select(sets(5000), &readable, nullptr, &urgent, &time));
  SHOW_ALL(select(0, nullptr, nullptr, nullptr, (sets(5000), &time)));
  SHOW_ALL(pselect(sets(0), &readable, nullptr, &urgent, &kBrief, nullptr));
  SHOW_ALL(epoll_wait(watcher, &event, 1, 5));

  char byte = 0;
#define WAKES(...) (put_later(out, "x"), SHOW_ALL(__VA_ARGS__), SHOW(read(in, &byte, 1)))
  WAKES(poll(requests.data(), 3, -1));
  WAKES(__poll_chk(requests.data(), 3, 60'000, sizeof requests));
  WAKES(__ppoll_chk(requests.data(), 3, nullptr, &mask, sizeof requests));
  WAKES(select(sets(60'000'000), &readable, nullptr, &urgent, &time));
  WAKES(pselect(sets(0), &readable, nullptr, &urgent, nullptr, &mask));
  WAKES(epoll_wait(watcher, &event, 1, -1));
  WAKES(epoll_pwait(watcher, &event, 1, 60'000, &mask));
  WAKES(epoll_pwait2(watcher, &event, 1, nullptr, nullptr));

  const timespec invalid{0, -1};
  SHOW(ppoll(requests.data(), 3, &invalid, nullptr));
  SHOW(select(sets(-1), &readable, nullptr, nullptr, &time));
  SHOW(select(-1, nullptr, nullptr, nullptr, nullptr));
  SHOW(epoll_wait(watcher, &event, 0, -1));
  SHOW(epoll_wait(in, &event, 1, -1));

  // Each is delivered only under the call's own mask.
  const auto signal_later = [] { later([] { kill(getpid(), SIGUSR1); }); };
#define INTERRUPTED(...) (signal_later(), SHOW_ALL(__VA_ARGS__), SHOW(signals.exchange(0)))
  INTERRUPTED(ppoll(requests.data(), 3, nullptr, &mask));
  INTERRUPTED(pselect(sets(0), &readable, nullptr, &urgent, nullptr, &mask));
  INTERRUPTED(epoll_pwait(watcher, &event, 1, -1, &mask));

  close(watcher);
  requests[1].fd = 999;
  SHOW_ALL(poll(requests.data(), 3, -1));
  // A hang-up is nothing to one who asks only for urgent data.
  shutdown(in, SHUT_RDWR);
  SHOW_ALL(select(sets(5000), nullptr, nullptr, &urgent, &time));
}

void sleeps() {
  auto has_lasted = [start = Thread_Now()]() mutable {
    const int64_t now = Thread_Now();
    return now - std::exchange(start, now) >= 5000;
  };
  SHOW(usleep(5000));
  SHOW(has_lasted());
  timespec left{7, 7};
  SHOW(nanosleep(&kBrief, &left));
  SHOW(has_lasted() && left.tv_sec == 7);
  SHOW(thrd_sleep(&kBrief, nullptr));
  SHOW(has_lasted());
  for (const clockid_t clock : {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME}) {
    SHOW(clock_nanosleep(clock, 0, &kBrief, nullptr));
    SHOW(has_lasted());
    timespec end{};
    clock_gettime(clock, &end);
    end.tv_sec += (end.tv_nsec + kBrief.tv_nsec) / 1'000'000'000;
    end.tv_nsec = (end.tv_nsec + kBrief.tv_nsec) % 1'000'000'000;
    SHOW(clock_nanosleep(clock, TIMER_ABSTIME, &end, nullptr));
    SHOW(has_lasted());
    SHOW(clock_nanosleep(clock, TIMER_ABSTIME, &kBrief, nullptr));
  }
  SHOW(sleep(0));
  const timespec invalid{0, 1'000'000'000};
  SHOW(nanosleep(&invalid, nullptr));
  SHOW(clock_nanosleep(CLOCK_MONOTONIC, 0, &invalid, nullptr));
  SHOW(clock_nanosleep(CLOCK_THREAD_CPUTIME_ID, 0, &kBrief, nullptr));
  SHOW(thrd_sleep(&invalid, nullptr));
}

void children() {
  // It waits for a signal from the peer.
  const auto child_that_gets = [](int signal) {
    const pid_t child = fork();
    if (child == 0) _exit(static_cast<int>(sleep(60)));
    later([=] { kill(child, signal); });
    return child;
  };
  int status = 0;
  rusage usage{};
  siginfo_t info{};
  pid_t child = child_that_gets(SIGKILL);
  SHOW(waitpid(child, &status, 0) == child);
  SHOW(status);
  child = child_that_gets(SIGTERM);
  SHOW(wait(&status) == child);
  SHOW(status);
  child = child_that_gets(SIGSTOP);
  SHOW(wait4(child, &status, WUNTRACED, &usage) == child);
  SHOW(status);
  SHOW(waitpid(child, &status, WNOHANG));
  SHOW(waitid(P_PID, child, &info, 0));
  later([=] { kill(child, SIGKILL); });
  SHOW(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
  SHOW(info.si_pid == child ? info.si_status : -1);
  SHOW(wait3(&status, 0, &usage) == child);
  SHOW(wait(&status));
  SHOW(waitpid(getpid(), &status, 0));
}

void names() {
  for (const auto& [node, service] : {std::pair{"localhost", "80"}, {"127.0.0.1", "no service"}}) {
    addrinfo hints{};
    hints.ai_family = AF_INET;
    addrinfo* found = nullptr;
    std::printf("  getaddrinfo = %d\n", getaddrinfo(node, service, &hints, &found));
    for (const addrinfo* item = found; item != nullptr; item = item->ai_next) {
      const auto* address = reinterpret_cast<const sockaddr_in*>(item->ai_addr);
      std::printf("  %s:%d %d\n", inet_ntoa(address->sin_addr), ntohs(address->sin_port),
                  item->ai_socktype);
    }
    if (found != nullptr) freeaddrinfo(found);
  }
}

void play_all() {
#define PLAY(...) (std::puts(#__VA_ARGS__), __VA_ARGS__, await_peers())
  PLAY(streams(local_stream));
  PLAY(streams(tcp));
  PLAY(streams(plain_pipe));
  PLAY(streams(terminal));
  PLAY(sockets(local_stream));
  PLAY(sockets(tcp));
  PLAY(ends_of_streams());
  PLAY(datagrams());
  PLAY(passing_a_descriptor());
  PLAY(connections());
  PLAY(other_files());
  PLAY(numbers_closed_behind_the_back());
  PLAY(readiness());
  PLAY(sleeps());
  PLAY(children());
  PLAY(names());
  std::puts("end");
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(argc == 2);
  mode = argv[1];
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  alarm(60);
  for (const int number : {SIGPIPE, SIGUSR1}) std::signal(number, [](int) { ++signals; });
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  if (mode == "kernel") {
    play_all();
    return 0;
  }
  CHECK(Thread_Module_Init(nullptr) == 0);
  start(play_all);
  return Thread_Run();
}
