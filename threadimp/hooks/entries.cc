// The functions that take the place of libc's. They are in one file, so that one symbol makes the
// linker take them all.

#include <sys/eventfd.h>
#include <threads.h>

#include <cerrno>

#include "threadimp/hooks/caller.h"
#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/originals.h"

namespace hooks = threadimp::hooks;
namespace sys = threadimp::sys;

namespace {

template <auto kCall, typename... Arguments>
[[gnu::always_inline]] inline auto keeping_errno(Arguments... arguments) {
  const int saved_errno = errno;
  const auto result = kCall(arguments...);
  if (result >= 0) errno = saved_errno;
  return result;
}

template <auto& kOriginal, auto kParking, typename... Arguments>
[[gnu::noinline]] auto call_in_thread(Arguments... arguments) {
  return hooks::may_park() ? keeping_errno<kParking>(arguments...) : kOriginal(arguments...);
}

template <auto& kOriginal, auto kParking, typename... Arguments>
[[gnu::always_inline]] inline auto route(Arguments... arguments) {
  if (!hooks::is_in_thread()) return kOriginal(arguments...);
  return call_in_thread<kOriginal, kParking>(arguments...);
}

#define ROUTE(name, ...) route<sys::name, hooks::name>(__VA_ARGS__)

// At the file's own position and with no flags, these are readv and writev.
template <auto& kOriginal, auto kPlain>
ssize_t transfer_at(int fd, const iovec* parts, int count, off_t offset, int flags) {
  const bool is_plain = offset == -1 && flags == 0 && hooks::is_in_thread();
  return is_plain ? kPlain(fd, parts, count) : kOriginal(fd, parts, count, offset, flags);
}

void start(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  hooks::find_originals();
  hooks::follow_forks();
}

}  // namespace

extern "C" {

// It runs before the constructors of shared libraries, which may make these calls.
[[gnu::section(".preinit_array"), gnu::used]] constinit auto nonstop_gthread_hooks = start;

// ---- Reading ----

ssize_t read(int fd, void* buffer, size_t size) { return ROUTE(read, fd, buffer, size); }
ssize_t readv(int fd, const iovec* parts, int count) { return ROUTE(readv, fd, parts, count); }

ssize_t preadv2(int fd, const iovec* parts, int count, off_t offset, int flags) {
  return transfer_at<sys::preadv2, readv>(fd, parts, count, offset, flags);
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
  return ROUTE(recv, fd, buffer, size, flags);
}

ssize_t recvfrom(int fd, void* buffer, size_t size, int flags, sockaddr* address,
                 socklen_t* length) {
  return ROUTE(recvfrom, fd, buffer, size, flags, address, length);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) { return ROUTE(recvmsg, fd, message, flags); }

int recvmmsg(int fd, mmsghdr* messages, unsigned count, int flags, timespec* timeout) {
  return ROUTE(recvmmsg, fd, messages, count, flags, timeout);
}

int eventfd_read(int fd, eventfd_t* value) {
  return read(fd, value, sizeof *value) == sizeof *value ? 0 : -1;
}

// ---- Writing ----

ssize_t write(int fd, const void* buffer, size_t size) { return ROUTE(write, fd, buffer, size); }
ssize_t writev(int fd, const iovec* parts, int count) { return ROUTE(writev, fd, parts, count); }

ssize_t pwritev2(int fd, const iovec* parts, int count, off_t offset, int flags) {
  return transfer_at<sys::pwritev2, writev>(fd, parts, count, offset, flags);
}

ssize_t send(int fd, const void* buffer, size_t size, int flags) {
  return ROUTE(send, fd, buffer, size, flags);
}

ssize_t sendto(int fd, const void* buffer, size_t size, int flags, const sockaddr* address,
               socklen_t length) {
  return ROUTE(sendto, fd, buffer, size, flags, address, length);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  return ROUTE(sendmsg, fd, message, flags);
}

int sendmmsg(int fd, mmsghdr* messages, unsigned count, int flags) {
  return ROUTE(sendmmsg, fd, messages, count, flags);
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) noexcept {
  return ROUTE(sendfile, to, from, offset, size);
}

ssize_t splice(int from, off64_t* from_offset, int to, off64_t* to_offset, size_t size,
               unsigned flags) {
  return ROUTE(splice, from, from_offset, to, to_offset, size, flags);
}

// What _FILE_OFFSET_BITS=64 makes of three of those.
[[gnu::alias("preadv2")]] decltype(preadv2) preadv64v2;
[[gnu::alias("pwritev2")]] decltype(pwritev2) pwritev64v2;
[[gnu::alias("sendfile")]] decltype(sendfile) sendfile64;

// ---- Connections ----

int accept4(int fd, sockaddr* address, socklen_t* length, int flags) {
  return ROUTE(accept4, fd, address, length, flags);
}

int accept(int fd, sockaddr* address, socklen_t* length) { return accept4(fd, address, length, 0); }

int connect(int fd, const sockaddr* address, socklen_t length) {
  return ROUTE(connect, fd, address, length);
}

// The master does not wait, but threads may be waiting for what it closes.
int close(int fd) {
  if (threadimp::internal::this_scheduler == nullptr) return sys::close(fd);
  return keeping_errno<hooks::close>(fd);
}

// A static libc defines getaddrinfo together with freeaddrinfo, so ours has to be weak. The linker
// then sends the program's calls here, by --wrap. Those of shared libraries come by the weak one.
int __wrap_getaddrinfo(const char* node, const char* service, const addrinfo* hints,
                       addrinfo** found) {
  return route<hooks::original_getaddrinfo, hooks::getaddrinfo>(node, service, hints, found);
}

[[gnu::weak]] int getaddrinfo(const char* node, const char* service, const addrinfo* hints,
                              addrinfo** found) {
  return __wrap_getaddrinfo(node, service, hints, found);
}

// ---- Readiness ----

int poll(pollfd* requests, nfds_t count, int timeout) {
  return ROUTE(poll, requests, count, timeout);
}

int ppoll(pollfd* requests, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return ROUTE(ppoll, requests, count, timeout, mask);
}

int select(int count, fd_set* in, fd_set* out, fd_set* urgent, timeval* timeout) {
  return ROUTE(select, count, in, out, urgent, timeout);
}

int pselect(int count, fd_set* in, fd_set* out, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
  return ROUTE(pselect, count, in, out, urgent, timeout, mask);
}

int epoll_wait(int fd, epoll_event* events, int most, int timeout) {
  return ROUTE(epoll_wait, fd, events, most, timeout);
}

int epoll_pwait(int fd, epoll_event* events, int most, int timeout, const sigset_t* mask) {
  return ROUTE(epoll_pwait, fd, events, most, timeout, mask);
}

int epoll_pwait2(int fd, epoll_event* events, int most, const timespec* timeout,
                 const sigset_t* mask) {
  return route<hooks::original_epoll_pwait2, hooks::epoll_pwait2>(fd, events, most, timeout, mask);
}

// ---- Sleeping ----

int nanosleep(const timespec* time, timespec* left) { return ROUTE(nanosleep, time, left); }

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  return ROUTE(clock_nanosleep, clock, flags, time, left);
}

int usleep(useconds_t microseconds) {
  const timespec time = threadimp::sched::to_timespec(microseconds * 1000L);
  return nanosleep(&time, nullptr);
}

unsigned sleep(unsigned seconds) {
  timespec time{.tv_sec = seconds, .tv_nsec = 0};
  return nanosleep(&time, &time) == 0 ? 0 : time.tv_sec;
}

int thrd_sleep(const timespec* time, timespec* left) {
  const int error = clock_nanosleep(CLOCK_REALTIME, 0, time, left);
  return error == 0 ? 0 : (error == EINTR ? -1 : -2);
}

// ---- Children ----

pid_t wait4(pid_t child, int* status, int options, rusage* usage) noexcept {
  return ROUTE(wait4, child, status, options, usage);
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

pid_t waitpid(pid_t child, int* status, int options) {
  return ROUTE(waitpid, child, status, options);
}

pid_t wait(int* status) { return waitpid(-1, status, 0); }

int waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  return ROUTE(waitid, kind, id, info, options);
}

// ---- What _FORTIFY_SOURCE makes of some ----

[[noreturn]] void __chk_fail();

ssize_t __read_chk(int fd, void* buffer, size_t size, size_t room) {
  if (size > room) __chk_fail();
  return read(fd, buffer, size);
}

ssize_t __recv_chk(int fd, void* buffer, size_t size, size_t room, int flags) {
  if (size > room) __chk_fail();
  return recv(fd, buffer, size, flags);
}

ssize_t __recvfrom_chk(int fd, void* buffer, size_t size, size_t room, int flags, sockaddr* address,
                       socklen_t* length) {
  if (size > room) __chk_fail();
  return recvfrom(fd, buffer, size, flags, address, length);
}

int __poll_chk(pollfd* requests, nfds_t count, int timeout, size_t room) {
  if (count > room / sizeof *requests) __chk_fail();
  return poll(requests, count, timeout);
}

int __ppoll_chk(pollfd* requests, nfds_t count, const timespec* timeout, const sigset_t* mask,
                size_t room) {
  if (count > room / sizeof *requests) __chk_fail();
  return ppoll(requests, count, timeout, mask);
}

}  // extern "C"
