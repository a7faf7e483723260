// Waiting for the first of several things. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::select(threadimp::on_receive(jobs, [&](std::optional<Job> job) { ... }),
//                     threadimp::on_signal(stop, [&](int number) { ... }));
//
// A handler runs in the selecting thread, so it may capture by reference. A closed channel is
// always ready: its handler gets no value, or false.

#ifndef THREADIMP_SELECT_HPP_
#define THREADIMP_SELECT_HPP_

#include <poll.h>
#include <threadimp/select.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <threadimp/channel.hpp>
#include <threadimp/io.hpp>
#include <threadimp/signal.hpp>
#include <threadimp/stream.hpp>
#include <threadimp/sync.hpp>
#include <threadimp/thread.hpp>
#include <threadimp/wait.hpp>
#include <type_traits>
#include <utility>

namespace threadimp {
namespace detail {

template <typename T, typename Calls, typename Handler>
struct ReceiveCase {
  Thread_Case describe() {
    return {Calls::kKind == Kind::kChannel ? THREAD_CASE_RECEIVE : THREAD_CASE_CORE_RECEIVE,
            channel.native_handle(), incoming.item(), -1, 0};
  }
  void finish(int result) { handler(incoming.finish(result)); }

  BasicChannel<T, Calls> channel;
  Handler handler;
  Incoming<T> incoming{};
};

// It keeps a value of its own, which the channel's copy is made from.
template <typename T, typename Calls, typename Handler>
struct SendCase {
  Thread_Case describe() {
    return {Calls::kKind == Kind::kChannel ? THREAD_CASE_SEND : THREAD_CASE_CORE_SEND,
            channel.native_handle(), outgoing.item(), -1, 0};
  }
  void finish(int result) { handler(outgoing.finish(result) == ChannelStatus::success); }

  BasicChannel<T, Calls> channel;
  Handler handler;
  T value;
  Outgoing<T> outgoing{std::move(value)};
};

// For an event, or for a thread, which has no native handle once it has ended.
template <int kKind, typename Object, typename Handler>
struct HappeningCase {
  Thread_Case describe() {
    void* native = object.native_handle();
    return {native != nullptr ? kKind : THREAD_CASE_DEFAULT, native, nullptr, -1, 0};
  }
  void finish(int /*result*/) { handler(); }

  Object object;
  Handler handler;
};

template <typename Handler>
struct SignalCase {
  Thread_Case describe() { return {THREAD_CASE_SIGNAL, signals.native_handle(), &number, -1, 0}; }
  void finish(int /*result*/) { handler(number); }

  Signals signals;
  Handler handler;
  int number = 0;
};

struct Readiness {
  static Thread_Case of(const Descriptor& descriptor, short poll_events) {
    const int fd = descriptor.attached();
    if (fd < 0) throw_error(EBADF, "threadimp::select");
    return {THREAD_CASE_DESCRIPTOR, nullptr, nullptr, fd, poll_events};
  }

  static Thread_Case of(Stream& stream) {
    const short events = stream.prepare_for_select();
    if (events == 0) return {THREAD_CASE_DEFAULT, nullptr, nullptr, -1, 0};
    return of(stream.descriptor(), events);
  }
};

template <typename Handler>
struct ReadyCase {
  Thread_Case describe() { return Readiness::of(descriptor, poll_events); }
  void finish(int /*result*/) { handler(); }

  Descriptor descriptor;
  short poll_events;
  Handler handler;
};

// While output is queued it waits for room too, and the select then begins again.
template <typename Handler>
struct InputCase {
  Thread_Case describe() {
    const Thread_Case plain = Readiness::of(stream);
    wants_room = (plain.poll_events & POLLOUT) != 0;
    return plain;
  }
  [[nodiscard]] bool has_only_room() const {
    return wants_room && !stream.descriptor().wait_readable(Deadline::at_once());
  }
  void finish(int /*result*/) { handler(); }

  Stream& stream;
  Handler handler;
  bool wants_room = false;
};

template <typename Case>
bool is_false_alarm([[maybe_unused]] const Case& chosen) {
  if constexpr (requires { chosen.has_only_room(); }) return chosen.has_only_room();
  return false;
}

}  // namespace detail

// A case is for one call of select, as a temporary. The first two take either kind of channel.
template <typename T, typename Calls, typename Handler>
[[nodiscard]] detail::ReceiveCase<T, Calls, Handler> on_receive(
    const BasicChannel<T, Calls>& channel, Handler handler) {
  return {channel, std::move(handler)};
}

// If another case is chosen, `value` is destroyed.
template <typename T, typename Calls, typename Handler>
[[nodiscard]] detail::SendCase<T, Calls, Handler> on_send(const BasicChannel<T, Calls>& channel,
                                                          std::type_identity_t<T> value,
                                                          Handler handler) {
  return {channel, std::move(handler), std::move(value)};
}

// The handler gets the number of the signal. The handlers of the cases after this get nothing.
template <typename Handler>
[[nodiscard]] detail::SignalCase<Handler> on_signal(const Signals& signals, Handler handler) {
  return {signals, std::move(handler)};
}

template <typename Handler>
[[nodiscard]] detail::HappeningCase<THREAD_CASE_EVENT, Event, Handler> on_set(const Event& event,
                                                                              Handler handler) {
  return {event, std::move(handler)};
}

// The thread is still to be joined.
template <typename Result, typename Handler>
[[nodiscard]] detail::HappeningCase<THREAD_CASE_END, Thread<Result>, Handler> on_end(
    const Thread<Result>& thread, Handler handler) {
  return {thread, std::move(handler)};
}

// When poll(2) would report one of the events, an error or a hang-up. If the descriptor is closed,
// select throws EBADF.
template <typename Handler>
[[nodiscard]] detail::ReadyCase<Handler> on_ready(const Descriptor& descriptor, short poll_events,
                                                  Handler handler) {
  return {descriptor, poll_events, std::move(handler)};
}

// When the stream has input, buffered or not, or has ended or failed. Until then, what is queued
// goes out as there is room for it.
template <typename Handler>
[[nodiscard]] detail::InputCase<Handler> on_input(Stream& stream, Handler handler) {
  return {stream, std::move(handler)};
}

// Carries out exactly one case, as Thread_Select does, and calls its handler. Returns its index, or
// nothing when the time is up.
template <typename... Cases>
  requires(sizeof...(Cases) > 0 && (!std::is_reference_v<Cases> && ...))
std::optional<std::size_t> select_for(Deadline deadline, Cases&&... cases) {
  detail::ensure_scheduler();
  std::size_t chosen = 0;
  const int result = detail::persist(deadline, [&](std::int64_t timeout) {
    const Thread_Case plain[] = {cases.describe()...};
    const int outcome = Thread_Select(plain, sizeof...(cases), &chosen, timeout);
    std::size_t index = 0;
    const bool again =
        outcome == 0 && ((index++ == chosen && detail::is_false_alarm(cases)) || ...);
    return again ? EINTR : outcome;
  });
  if (detail::status_of(result, "threadimp::select") == ChannelStatus::timeout) return std::nullopt;
  std::size_t index = 0;
  ((index++ == chosen ? cases.finish(result) : void()), ...);
  return chosen;
}

template <typename... Cases>
std::optional<std::size_t> select_until(Deadline deadline, Cases&&... cases) {
  return select_for(deadline, std::forward<Cases>(cases)...);
}

template <typename... Cases>
std::size_t select(Cases&&... cases) {
  return *select_for({}, std::forward<Cases>(cases)...);
}

}  // namespace threadimp

#endif  // THREADIMP_SELECT_HPP_
