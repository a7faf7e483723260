// A select tries each case in order, and if all must wait it arms a branch for each.

#include <poll.h>
#include <threadimp.h>

#include <cerrno>
#include <memory>
#include <span>
#include <utility>

#include "threadimp/cores/cases.h"
#include "threadimp/io/descriptor_wait.h"
#include "threadimp/io/own_poller.h"
#include "threadimp/io/retry.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/signals/catcher.h"
#include "threadimp/sync/channel.h"
#include "threadimp/sync/event.h"
#include "threadimp/sync/object.h"

namespace threadimp::internal {
namespace {

static_assert(THREAD_CASE_RECEIVE == THREAD_CHANNEL_RECEIVE &&
              THREAD_CASE_SEND == THREAD_CHANNEL_SEND);

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is always an element of the array
const Thread_Case& in_general(const Thread_Case& request) { return request; }

Thread_Case in_general(const Thread_Channel_Case& request) {
  const int kind = request.operation;
  const bool is_known = kind == THREAD_CHANNEL_SEND || kind == THREAD_CHANNEL_RECEIVE;
  return {is_known ? kind : 0, request.channel, request.item, -1, 0};
}

bool is_local(const Thread_Case& request) {
  return request.kind == THREAD_CASE_RECEIVE || request.kind == THREAD_CASE_SEND;
}

Thread_Channel_Case local_case(const Thread_Case& request) {
  return {static_cast<Thread_Channel*>(request.object), request.kind, request.item};
}

CoreCase core_case(const Thread_Case& request) {
  return {static_cast<Thread_Core_Channel*>(request.object),
          request.kind == THREAD_CASE_CORE_SEND ? THREAD_CHANNEL_SEND : THREAD_CHANNEL_RECEIVE,
          request.item};
}

bool is_passed_over(const Thread_Case& request) {
  if (is_local(request)) return request.object == nullptr;
  if (request.kind == THREAD_CASE_DESCRIPTOR) return request.fd < 0;
  return request.object == nullptr && request.kind != THREAD_CASE_DEFAULT;
}

// Faults on misuse, and is false for an unknown kind.
[[gnu::always_inline]] inline bool is_valid(const Thread_Case& request, const char* call) {
  if (is_local(request)) [[likely]] {
    enter(local_case(request).channel, call);
    require(request.item, "item", call);
    return true;
  }
  switch (request.kind) {
    case THREAD_CASE_CORE_RECEIVE:
    case THREAD_CASE_CORE_SEND:
      require(request.item, "item", call);
      return true;
    case THREAD_CASE_END:
      check_handle(*this_scheduler, static_cast<ThreadImp*>(request.object), call);
      return true;
    default:
      return request.kind >= THREAD_CASE_RECEIVE && request.kind <= THREAD_CASE_DEFAULT;
  }
}

int try_descriptor(int fd, short events) {
  if (io::own_poller().owns(fd)) return EBADF;
  const int saved_errno = errno;
  const int seen = sys::poll_now(fd, events);
  const int error = std::exchange(errno, saved_errno);
  if (seen <= 0) return seen == 0 ? kMustWait : error;
  return (seen & POLLNVAL) != 0 ? EBADF : 0;
}

int try_end(const ThreadImp* thread) {
  if (thread == this_scheduler->current) return EDEADLK;
  return has_ended(thread) ? 0 : kMustWait;
}

[[gnu::always_inline]] inline int attempt(const Thread_Case& request) {
  if (is_local(request)) [[likely]] {
    return try_case(local_case(request));
  }
  switch (request.kind) {
    case THREAD_CASE_CORE_RECEIVE:
    case THREAD_CASE_CORE_SEND:
      return try_case(core_case(request));
    case THREAD_CASE_EVENT:
      return Thread_Event_Is_Set(static_cast<Thread_Event*>(request.object)) != 0 ? 0 : kMustWait;
    case THREAD_CASE_SIGNAL:
      return static_cast<Thread_Signals*>(request.object)
          ->try_case(static_cast<int*>(request.item));
    case THREAD_CASE_END:
      return try_end(static_cast<ThreadImp*>(request.object));
    case THREAD_CASE_DESCRIPTOR:
      return try_descriptor(request.fd, request.poll_events);
    default:
      return 0;
  }
}

int arm_descriptor(int fd, short events, Selection::Branch& branch) {
  branch.close_count = io::own_poller().close_count_of(fd);
  const int answer = io::arm_on_descriptor(branch.watch, fd, events, kForever, /*drained=*/true);
  // A file that epoll refuses, and that poll has just found not ready, will stay so.
  return answer == io::kAlwaysReady ? 0 : answer;
}

[[gnu::always_inline]] inline int arm(const Thread_Case& request, Selection::Branch& branch) {
  if (is_local(request)) [[likely]] {
    return arm_case(local_case(request), branch);
  }
  switch (request.kind) {
    case THREAD_CASE_CORE_RECEIVE:
    case THREAD_CASE_CORE_SEND:
      return arm_case(core_case(request), branch);
    case THREAD_CASE_EVENT:
      return arm_case(static_cast<Thread_Event*>(request.object), branch);
    case THREAD_CASE_SIGNAL:
      return static_cast<Thread_Signals*>(request.object)
          ->arm_case(static_cast<int*>(request.item), branch);
    case THREAD_CASE_END:
      return branch.watch.arm(&static_cast<ThreadImp*>(request.object)->joiners, State::kThread);
    default:
      return arm_descriptor(request.fd, request.poll_events, branch);
  }
}

// May return kTryAgain.
template <typename Case>
[[gnu::noinline]] int wait_for_one(std::span<const Case> cases, size_t* chosen, Expiry expiry) {
  const std::unique_ptr<Selection> selection = Selection::create(cases.size());
  if (selection == nullptr) return ENOMEM;
  int error = 0;
  for (size_t index = 0; index < cases.size() && error == 0; ++index) {
    const Thread_Case& request = in_general(cases[index]);
    if (!is_passed_over(request)) error = arm(request, (*selection)[index]);
  }
  if (error == 0) error = selection->wait(expiry);
  // Another kernel thread may have carried out a case, whatever the error.
  *chosen = selection->settle();
  if (*chosen == cases.size()) return error;
  const Selection::Branch& winner = (*selection)[*chosen];
  const Thread_Case& request = in_general(cases[*chosen]);
  const bool is_closed = request.kind == THREAD_CASE_DESCRIPTOR &&
                         io::own_poller().close_count_of(request.fd) != winner.close_count;
  return is_closed ? EBADF : winner.result;
}

template <typename Case>
int select_one(const char* call, const Case* cases, size_t count, size_t* chosen, int64_t timeout) {
  scheduler(call);
  require(chosen, "place for the chosen index", call);
  *chosen = count;
  if (count > THREAD_CHANNEL_CASES_MAX) return EINVAL;
  if (count > 0) require(cases, "array of cases", call);
  for (const Case& each : std::span(cases, count)) {
    if (!is_passed_over(in_general(each)) && !is_valid(in_general(each), call)) return EINVAL;
  }
  int result = kTryAgain;
  while (result == kTryAgain) {
    for (size_t index = 0; index < count; ++index) {
      const Thread_Case& request = in_general(cases[index]);
      if (is_passed_over(request) || (result = attempt(request)) == kMustWait) continue;
      // As in any I/O call, a descriptor that is always ready must not keep other threads from
      // running, or hide a cancellation. That comes last, since a switch could outdate the cases.
      if (result == 0 && request.kind == THREAD_CASE_DESCRIPTOR) {
        result = begin_io(call, request.fd, timeout == 0 ? kAtOnce : kForever);
        if (result == ECANCELED) return result;
      }
      *chosen = index;
      return result;
    }
    result = wait_for_one<Case>({cases, count}, chosen, sched::Expiry::after(timeout));
  }
  return result;
}

}  // namespace
}  // namespace threadimp::internal

int Thread_Select(const Thread_Case* cases, size_t count, size_t* chosen, int64_t timeout) {
  return threadimp::internal::select_one(__func__, cases, count, chosen, timeout);
}

int Thread_Channel_Select(const Thread_Channel_Case* cases, size_t count, size_t* chosen,
                          int64_t timeout) {
  return threadimp::internal::select_one(__func__, cases, count, chosen, timeout);
}
