// An original is a sanitizer's interceptor if there is one, and else the next definition in the
// dynamic linker's order. A wholly static program has neither, and makes the system call itself.

#include "threadimp/hooks/originals.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cerrno>
#include <type_traits>

// The linker's name for what a static libc defines.
extern "C" decltype(getaddrinfo) __real_getaddrinfo;

namespace threadimp::hooks {
namespace {

constexpr size_t kKernelMaskBytes = _NSIG / 8;

// A point of cancellation, as libc's are.
template <long kNumber, typename Result = int, typename... Arguments>
Result call(Arguments... arguments) {
  int type = 0;
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
  const long result = syscall(kNumber, (long)arguments...);
  pthread_setcanceltype(type, nullptr);
  return static_cast<Result>(result);
}

// Where libc's function is not quite the system call, or some CPUs have no such call.
namespace bare {

int ppoll(pollfd* requests, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  timespec left = timeout != nullptr ? *timeout : timespec{};
  return call<SYS_ppoll>(requests, count, timeout != nullptr ? &left : nullptr, mask,
                         kKernelMaskBytes);
}

int poll(pollfd* requests, nfds_t count, int timeout) {
  const timespec time{.tv_sec = timeout / 1000, .tv_nsec = timeout % 1000 * 1'000'000L};
  return bare::ppoll(requests, count, timeout < 0 ? nullptr : &time, nullptr);
}

int pselect(int count, fd_set* in, fd_set* out, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
  timespec left = timeout != nullptr ? *timeout : timespec{};
  const struct {
    const sigset_t* mask;
    size_t bytes;
  } sized{mask, kKernelMaskBytes};
  return call<SYS_pselect6>(count, in, out, urgent, timeout != nullptr ? &left : nullptr, &sized);
}

int select(int count, fd_set* in, fd_set* out, fd_set* urgent, timeval* timeout) {
  if (timeout == nullptr) return bare::pselect(count, in, out, urgent, nullptr, nullptr);
  timespec left{.tv_sec = timeout->tv_sec + (timeout->tv_usec / 1'000'000),
                .tv_nsec = timeout->tv_usec % 1'000'000 * 1000};
  const int result = call<SYS_pselect6>(count, in, out, urgent, &left, 0);
  *timeout = {.tv_sec = left.tv_sec, .tv_usec = left.tv_nsec / 1000};
  return result;
}

int epoll_pwait(int fd, epoll_event* events, int most, int timeout, const sigset_t* mask) {
  return call<SYS_epoll_pwait>(fd, events, most, timeout, mask, kKernelMaskBytes);
}

int epoll_pwait2(int fd, epoll_event* events, int most, const timespec* timeout,
                 const sigset_t* mask) {
  return call<SYS_epoll_pwait2>(fd, events, most, timeout, mask, kKernelMaskBytes);
}

int epoll_wait(int fd, epoll_event* events, int most, int timeout) {
  return bare::epoll_pwait(fd, events, most, timeout, nullptr);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  const int saved_errno = errno;
  const int error = call<SYS_clock_nanosleep>(clock, flags, time, left) == 0 ? 0 : errno;
  errno = saved_errno;
  return error;
}

ssize_t recv(int fd, void* buffer, size_t size, int flags) {
  return call<SYS_recvfrom, ssize_t>(fd, buffer, size, flags, 0, 0);
}

ssize_t send(int fd, const void* buffer, size_t size, int flags) {
  return call<SYS_sendto, ssize_t>(fd, buffer, size, flags, 0, 0);
}

template <long kNumber>
ssize_t transfer_at(int fd, const iovec* parts, int count, off_t offset, int flags) {
  return call<kNumber, ssize_t>(fd, parts, count, offset, 0, flags);
}

ssize_t sendfile(int to, int from, off_t* offset, size_t size) noexcept {
  return syscall(SYS_sendfile, to, from, offset, size);
}

pid_t wait4(pid_t child, int* status, int options, rusage* usage) noexcept {
  return static_cast<pid_t>(syscall(SYS_wait4, child, status, options, usage));
}

pid_t waitpid(pid_t child, int* status, int options) {
  return call<SYS_wait4>(child, status, options, 0);
}

int waitid(idtype_t kind, id_t id, siginfo_t* info, int options) {
  return call<SYS_waitid>(kind, id, info, options, 0);
}

}  // namespace bare

template <typename Pointer>
void find(Pointer& original, const char* name, void (*interceptor)(),
          std::type_identity_t<Pointer> bare) {
  void* found =
      interceptor != nullptr ? reinterpret_cast<void*>(interceptor) : dlsym(RTLD_NEXT, name);
  original = found != nullptr ? reinterpret_cast<Pointer>(found) : bare;
}

}  // namespace

constinit decltype(original_getaddrinfo) original_getaddrinfo = nullptr;
constinit decltype(original_epoll_pwait2) original_epoll_pwait2 = nullptr;

#define FIND_AS(original, name, bare)                                      \
  [[gnu::weak]] void intercepted_##name() __asm__("__interceptor_" #name); \
  find(original, #name, intercepted_##name, bare)
#define FIND(name, bare) FIND_AS(sys::name, name, bare)

void find_originals() {
  const int saved_errno = errno;
  FIND(accept4, call<SYS_accept4>);
  FIND(clock_nanosleep, bare::clock_nanosleep);
  FIND(close, call<SYS_close>);
  FIND(connect, call<SYS_connect>);
  FIND(epoll_pwait, bare::epoll_pwait);
  FIND(epoll_wait, bare::epoll_wait);
  FIND(nanosleep, call<SYS_nanosleep>);
  FIND(poll, bare::poll);
  FIND(ppoll, bare::ppoll);
  FIND(preadv2, bare::transfer_at<SYS_preadv2>);
  FIND(pselect, bare::pselect);
  FIND(pwritev2, bare::transfer_at<SYS_pwritev2>);
  FIND(read, call<SYS_read>);
  FIND(readv, call<SYS_readv>);
  FIND(recv, bare::recv);
  FIND(recvfrom, call<SYS_recvfrom>);
  FIND(recvmmsg, call<SYS_recvmmsg>);
  FIND(recvmsg, call<SYS_recvmsg>);
  FIND(select, bare::select);
  FIND(send, bare::send);
  FIND(sendfile, bare::sendfile);
  FIND(sendmmsg, call<SYS_sendmmsg>);
  FIND(sendmsg, call<SYS_sendmsg>);
  FIND(sendto, call<SYS_sendto>);
  FIND(splice, call<SYS_splice>);
  FIND(wait4, bare::wait4);
  FIND(waitid, bare::waitid);
  FIND(waitpid, bare::waitpid);
  FIND(write, call<SYS_write>);
  FIND(writev, call<SYS_writev>);
  FIND_AS(original_epoll_pwait2, epoll_pwait2, bare::epoll_pwait2);
  FIND_AS(original_getaddrinfo, getaddrinfo, __real_getaddrinfo);
  dlerror();
  errno = saved_errno;
}

}  // namespace threadimp::hooks
