// Waiting on several channels. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::select(threadimp::on_receive(jobs, [&](std::optional<Job> job) { ... }),
//                     threadimp::on_send(results, 42, [&](bool sent) { ... }));
//
// A handler runs in the selecting thread, so it may capture by reference. A closed channel is
// always ready: its handler gets no value, or false.

#ifndef THREADIMP_SELECT_HPP_
#define THREADIMP_SELECT_HPP_

#include <threadimp/channel.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <threadimp/channel.hpp>
#include <threadimp/wait.hpp>
#include <type_traits>
#include <utility>

namespace threadimp {
namespace detail {

template <typename T, typename Handler>
struct ReceiveCase {
  Thread_Channel_Case describe() {
    return {channel.native_handle(), THREAD_CHANNEL_RECEIVE, incoming.item()};
  }
  void finish(int result) { handler(incoming.finish(result)); }

  Channel<T> channel;
  Handler handler;
  Incoming<T> incoming{};
};

// It keeps a value of its own, which the channel's copy is made from.
template <typename T, typename Handler>
struct SendCase {
  Thread_Channel_Case describe() {
    return {channel.native_handle(), THREAD_CHANNEL_SEND, outgoing.item()};
  }
  void finish(int result) { handler(outgoing.finish(result) == ChannelStatus::success); }

  Channel<T> channel;
  Handler handler;
  T value;
  Outgoing<T> outgoing{std::move(value)};
};

}  // namespace detail

// A case is for one call of select, as a temporary.
template <typename T, typename Handler>
[[nodiscard]] detail::ReceiveCase<T, Handler> on_receive(const Channel<T>& channel,
                                                         Handler handler) {
  return {channel, std::move(handler)};
}

// If another case is chosen, `value` is destroyed.
template <typename T, typename Handler>
[[nodiscard]] detail::SendCase<T, Handler> on_send(const Channel<T>& channel,
                                                   std::type_identity_t<T> value, Handler handler) {
  return {channel, std::move(handler), std::move(value)};
}

// Carries out exactly one case, as Thread_Channel_Select does, and calls its handler. Returns its
// index, or nothing when the time is up.
template <typename... Cases>
  requires(sizeof...(Cases) > 0 && (!std::is_reference_v<Cases> && ...))
std::optional<std::size_t> select_for(Deadline deadline, Cases&&... cases) {
  const Thread_Channel_Case plain[] = {cases.describe()...};
  std::size_t chosen = 0;
  const int result = detail::persist(deadline, [&](std::int64_t timeout) {
    return Thread_Channel_Select(plain, sizeof...(cases), &chosen, timeout);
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
