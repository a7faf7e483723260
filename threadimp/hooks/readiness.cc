// poll, select and epoll_wait. The answer is always the kernel's own, to the same call with no
// timeout to wait for. The poller only says when to ask again.

#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <new>
#include <optional>

#include "threadimp/hooks/calls.h"
#include "threadimp/hooks/originals.h"
#include "threadimp/hooks/wait.h"
#include "threadimp/io/descriptor_wait.h"

namespace threadimp::hooks {
namespace {

constexpr timespec kNoTime{};

// None for a call that returns at once, because its timeout is zero or invalid.
std::optional<Deadline> deadline_of(const timespec* timeout) {
  if (timeout == nullptr) return sched::kForever;
  if (!is_valid(*timeout) || (timeout->tv_sec == 0 && timeout->tv_nsec == 0)) return std::nullopt;
  return deadline_after(*timeout);
}

Deadline deadline_of(int milliseconds) { return sched::deadline_after(milliseconds * 1000L); }

// Other threads must not run under the caller's mask. So the signals that only it lets in are
// awaited as a descriptor, which leaves them pending for the next look to deliver.
[[gnu::noinline]] int open_signals(const sigset_t& mask) {
  sigset_t let_in;
  pthread_sigmask(SIG_BLOCK, nullptr, &let_in);
  for (int number = 1; number < NSIG; ++number) {
    if (sigismember(&mask, number) == 1) sigdelset(&let_in, number);
  }
  return sys::move_above_stdio(signalfd(-1, &let_in, SFD_CLOEXEC));
}

// epoll reports a hang-up to anyone, and again at each wait, but select only to a reader.
void ignore_hung_up(std::vector<pollfd>& requests) {
  sys::poll(requests.data(), requests.size(), 0);
  for (pollfd& request : requests) {
    if ((request.revents & (POLLHUP | POLLERR)) != 0) request.fd = ~request.fd;
  }
}

// `look` is the call with no wait and no mask. `list` makes sure that the scratch holds what to
// wait for, and is called only if there is a wait.
template <typename Look, typename List>
int await_any(Scratch& scratch, Deadline deadline, const sigset_t* mask, Look look, List list) try {
  for (int round = 0;; ++round) {
    if (const int count = look(); count != 0) {
      if (count > 0 && has_had_long_turn()) give_way();
      return count;
    }
    if (mask != nullptr && sys::ppoll(nullptr, 0, &kNoTime, mask) != 0) return -1;
    if (sched::has_passed(deadline)) return 0;
    if (round == 0) {
      list();
      if (mask != nullptr) scratch->fd = open_signals(*mask);
      if (scratch->fd >= 0) scratch->requests.push_back({scratch->fd, POLLIN, 0});
    } else if (round % 2 == 1) {
      ignore_hung_up(scratch->requests);
      continue;
    }
    const bool is_deaf = mask != nullptr && scratch->fd < 0;
    const int error =
        is_deaf ? nap(deadline) : settle(io::park_on_any(scratch->requests, deadline), deadline);
    // The next look reports a descriptor that has been closed.
    if (error != 0 && error != EBADF) return fail(error);
  }
} catch (const std::bad_alloc&) {
  return fail(ENOMEM);
}

int await_requests(pollfd* requests, nfds_t count, Deadline deadline, const sigset_t* mask) {
  Scratch scratch;
  return await_any(
      scratch, deadline, mask, [=] { return sys::poll(requests, count, 0); },
      [&] { scratch->requests.assign(requests, requests + count); });
}

int await_events(int fd, epoll_event* events, int most, Deadline deadline, const sigset_t* mask) {
  Scratch scratch;
  return await_any(
      scratch, deadline, mask, [=] { return sys::epoll_wait(fd, events, most, 0); },
      [&] { scratch->requests.push_back({fd, POLLIN, 0}); });
}

// The kernel reads no more of a set than the process has room for descriptors. Programs that pass
// their limit as the count rely on that.
[[gnu::noinline]] int size_of_descriptor_table() {
  std::array<char, 1024> status{};
  const int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return FD_SETSIZE;
  sys::read(fd, status.data(), status.size() - 1);
  sys::close(fd);
  const char* field = std::strstr(status.data(), "\nFDSize:");
  return field == nullptr ? FD_SETSIZE : std::atoi(field + std::strlen("\nFDSize:"));
}

// The three sets of a select, which may be longer than an fd_set.
struct Sets {
  static constexpr std::array<short, 3> kEvents{POLLIN, POLLOUT, POLLPRI};
  static constexpr int kWordBits = CHAR_BIT * sizeof(unsigned long);

  [[nodiscard]] unsigned long& word(size_t set, int fd) const {
    return reinterpret_cast<unsigned long*>(sets[set])[fd / kWordBits];
  }

  void list(std::vector<pollfd>& requests) const {
    for (int fd = 0; fd < count; ++fd) {
      short events = 0;
      for (size_t set = 0; set < sets.size(); ++set) {
        if (sets[set] != nullptr && (word(set, fd) >> (fd % kWordBits) & 1) != 0) {
          events |= kEvents[set];
        }
      }
      if (events != 0) requests.push_back({fd, events, 0});
    }
  }

  // A select that finds nothing clears them.
  void restore(std::span<const pollfd> requests) const {
    for (const pollfd& request : requests) {
      const int fd = request.fd < 0 ? ~request.fd : request.fd;
      for (size_t set = 0; set < sets.size(); ++set) {
        if ((request.events & kEvents[set]) != 0) word(set, fd) |= 1UL << (fd % kWordBits);
      }
    }
  }

  int count;
  std::array<fd_set*, 3> sets;
};

int await_sets(Sets asked, Deadline deadline, const sigset_t* mask) try {
  if (asked.count > FD_SETSIZE) asked.count = std::min(asked.count, size_of_descriptor_table());
  Scratch scratch;
  asked.list(scratch->requests);
  const auto restore = [&, listed = scratch->requests.size()] {
    asked.restore(std::span(scratch->requests).first(listed));
  };
  const auto look = [&] {
    restore();
    return sys::pselect(asked.count, asked.sets[0], asked.sets[1], asked.sets[2], &kNoTime,
                        nullptr);
  };
  const int result = await_any(scratch, deadline, mask, look, [] {});
  if (result < 0) restore();
  return result;
} catch (const std::bad_alloc&) {
  return fail(ENOMEM);
}

}  // namespace

int poll(pollfd* requests, nfds_t count, int timeout) {
  if (timeout == 0) return sys::poll(requests, count, 0);
  return await_requests(requests, count, deadline_of(timeout), nullptr);
}

int ppoll(pollfd* requests, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  const std::optional deadline = deadline_of(timeout);
  if (!deadline) return sys::ppoll(requests, count, timeout, mask);
  return await_requests(requests, count, *deadline, mask);
}

int select(int count, fd_set* in, fd_set* out, fd_set* urgent, timeval* timeout) {
  if (timeout == nullptr) return await_sets({count, {in, out, urgent}}, sched::kForever, nullptr);
  const timespec time{
      .tv_sec = std::min<time_t>(timeout->tv_sec, INT64_MAX / 2) + (timeout->tv_usec / 1'000'000),
      .tv_nsec = timeout->tv_usec % 1'000'000 * 1000};
  const std::optional deadline = deadline_of(&time);
  if (!deadline || timeout->tv_sec < 0 || timeout->tv_usec < 0) {
    return sys::select(count, in, out, urgent, timeout);
  }
  const int result = await_sets({count, {in, out, urgent}}, *deadline, nullptr);
  const timespec left = time_until(*deadline);
  *timeout = {.tv_sec = left.tv_sec, .tv_usec = left.tv_nsec / 1000};
  return result;
}

int pselect(int count, fd_set* in, fd_set* out, fd_set* urgent, const timespec* timeout,
            const sigset_t* mask) {
  const std::optional deadline = deadline_of(timeout);
  if (!deadline) return sys::pselect(count, in, out, urgent, timeout, mask);
  return await_sets({count, {in, out, urgent}}, *deadline, mask);
}

int epoll_wait(int fd, epoll_event* events, int most, int timeout) {
  if (timeout == 0) return sys::epoll_wait(fd, events, most, 0);
  return await_events(fd, events, most, deadline_of(timeout), nullptr);
}

int epoll_pwait(int fd, epoll_event* events, int most, int timeout, const sigset_t* mask) {
  if (timeout == 0) return sys::epoll_pwait(fd, events, most, 0, mask);
  return await_events(fd, events, most, deadline_of(timeout), mask);
}

int epoll_pwait2(int fd, epoll_event* events, int most, const timespec* timeout,
                 const sigset_t* mask) {
  const std::optional deadline = deadline_of(timeout);
  if (!deadline) return original_epoll_pwait2(fd, events, most, timeout, mask);
  return await_events(fd, events, most, *deadline, mask);
}

}  // namespace threadimp::hooks
