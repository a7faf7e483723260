// Typed, bounded channels. Part of <threadimp/threadimp.hpp>.
//
//   threadimp::Channel<std::string> lines(16);
//   threadimp::spawn([lines] { lines.send("hello"); lines.close(); });
//   for (const std::string& line : lines) std::puts(line.c_str());

#ifndef THREADIMP_CHANNEL_HPP_
#define THREADIMP_CHANNEL_HPP_

#include <threadimp/channel.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <threadimp/handle.hpp>
#include <threadimp/locals.hpp>
#include <threadimp/wait.hpp>
#include <type_traits>
#include <utility>

namespace threadimp {

enum class ChannelStatus { success, closed, timeout };

// A value, or why there is none.
template <typename T>
struct Received : std::optional<T> {
  ChannelStatus status = ChannelStatus::success;
};

namespace detail {

inline ChannelStatus status_of(int result, const char* call) {
  if (result == EPIPE) return ChannelStatus::closed;
  return succeeded(result, call) ? ChannelStatus::success : ChannelStatus::timeout;
}

// How a T crosses a channel of the C API: as its bytes, or as a pointer to the heap.
template <typename T>
struct Item {
  static constexpr bool kBoxed = !std::is_trivially_copyable_v<T> || sizeof(T) > 256;
  using Bytes = std::conditional_t<kBoxed, T*, T>;
  static constexpr std::size_t kSize = kBoxed ? sizeof(void*) : sizeof(T);

  static void discard(void* item) {
    if constexpr (kBoxed) delete *static_cast<T**>(item);
  }
};

// A value on its way in. Unless it has been sent, one that was moved here is moved back.
template <typename T>
class Outgoing {
 public:
  explicit Outgoing(const T& value) {
    refuse_locals(value, "threadimp::Channel::send");
    if constexpr (Item<T>::kBoxed) {
      value_ = new T(value);
    } else {
      value_ = const_cast<T*>(__builtin_addressof(value));
    }
  }

  explicit Outgoing(T&& value) : value_(__builtin_addressof(value)) {
    refuse_locals(value, "threadimp::Channel::send");
    if constexpr (Item<T>::kBoxed) source_ = std::exchange(value_, new T(std::move(value)));
  }

  Outgoing(const Outgoing&) = delete;
  Outgoing& operator=(const Outgoing&) = delete;

  ~Outgoing() {
    if constexpr (Item<T>::kBoxed) {
      if constexpr (std::is_move_assignable_v<T>) {
        if (value_ != nullptr && source_ != nullptr) *source_ = std::move(*value_);
      }
      delete value_;
    }
  }

  void* item() {
    return Item<T>::kBoxed ? static_cast<void*>(&value_) : static_cast<void*>(value_);
  }

  ChannelStatus finish(int result) {
    if (result == 0) value_ = nullptr;
    return status_of(result, "threadimp::Channel::send");
  }

 private:
  T* value_;
  T* source_ = nullptr;
};

// Room for a value on its way out.
template <typename T>
class Incoming {
 public:
  void* item() { return bytes_; }

  Received<T> finish(int result) {
    if (result != 0) return {{}, status_of(result, "threadimp::Channel::receive")};
    Bytes& bytes = *std::launder(reinterpret_cast<Bytes*>(bytes_));
    if constexpr (Item<T>::kBoxed) {
      const struct Box {
        T* value;
        ~Box() { delete value; }
      } box{bytes};
      return {std::optional<T>(std::in_place, std::move(*box.value))};
    } else {
      return {std::optional<T>(std::in_place, std::move(bytes))};
    }
  }

 private:
  using Bytes = typename Item<T>::Bytes;

  alignas(Bytes) unsigned char bytes_[Item<T>::kSize];
};

struct LocalChannelCalls {
  using Object = Thread_Channel;
  static constexpr Kind kKind = Kind::kChannel;
  static constexpr auto kSend = Thread_Channel_Send;
  static constexpr auto kReceive = Thread_Channel_Receive;
  static constexpr auto kClose = Thread_Channel_Close;
  static constexpr auto kCount = Thread_Channel_Count;
};

}  // namespace detail

// Use it as Channel<T> or CoreChannel<T>. It is a handle: capture it by value, and every copy is
// the same channel. Values that are never received are destroyed with the last copy.
//
// A send that fails leaves its argument as it was. One whose value can be seen to point into the
// calling swapped thread's frames throws EFAULT.
template <typename T, typename Calls>
class BasicChannel {
 public:
  // With a capacity of 0, each send waits for its receiver.
  explicit BasicChannel(std::size_t capacity = 0)
      : handle_(detail::new_shared(Calls::kKind, capacity, detail::Item<T>::kSize,
                                   detail::Item<T>::kBoxed ? detail::Item<T>::discard : nullptr)) {}

  // False if it is closed.
  template <typename Value = T>
  bool send(Value&& value) const {
    return send_for(std::forward<Value>(value), {}) == ChannelStatus::success;
  }

  template <typename Value = T>
  [[nodiscard]] ChannelStatus send_for(Value&& value, Deadline deadline) const {
    return offer(std::forward<Value>(value), [=](auto* channel, void* item) {
      return detail::persist(
          deadline, [=](std::int64_t timeout) { return Calls::kSend(channel, item, timeout); });
    });
  }

  template <typename Value = T>
  [[nodiscard]] ChannelStatus send_until(Value&& value, Deadline deadline) const {
    return send_for(std::forward<Value>(value), deadline);
  }

  // Never waits. ChannelStatus::timeout says that it is full.
  template <typename Value = T>
  [[nodiscard]] ChannelStatus try_send(Value&& value) const {
    return offer(std::forward<Value>(value), [](auto* channel, void* item) {
      return detail::tried(Calls::kSend(channel, item, 0));
    });
  }

  // No value once it is closed and empty.
  Received<T> receive() const { return receive_for({}); }

  [[nodiscard]] Received<T> receive_for(Deadline deadline) const {
    detail::Incoming<T> incoming;
    auto* channel = native_handle();
    return incoming.finish(detail::persist(deadline, [&](std::int64_t timeout) {
      return Calls::kReceive(channel, incoming.item(), timeout);
    }));
  }

  [[nodiscard]] Received<T> receive_until(Deadline deadline) const { return receive_for(deadline); }

  // Never waits. ChannelStatus::timeout says that it is empty.
  [[nodiscard]] Received<T> try_receive() const {
    detail::Incoming<T> incoming;
    return incoming.finish(detail::tried(Calls::kReceive(native_handle(), incoming.item(), 0)));
  }

  // What is in the buffer can still be received.
  void close() const { Calls::kClose(native_handle()); }

  [[nodiscard]] std::size_t size() const { return Calls::kCount(native_handle()); }

  // A range-based `for` receives until the channel is closed and empty.
  struct End {};
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const BasicChannel& channel) : channel_(&channel) { ++*this; }
    T& operator*() const { return *value_; }
    bool operator==(End /*end*/) const { return !value_.has_value(); }
    void operator++(int) { ++*this; }
    Iterator& operator++() {
      value_.reset();
      if (Received<T> next = channel_->receive()) value_.emplace(std::move(*next));
      return *this;
    }

   private:
    const BasicChannel* channel_;
    mutable std::optional<T> value_;
  };
  [[nodiscard]] Iterator begin() const { return Iterator(*this); }
  [[nodiscard]] End end() const { return {}; }

  bool operator==(const BasicChannel&) const = default;

  // For Thread_Get_Info. The form of its items is private.
  [[nodiscard]] typename Calls::Object* native_handle() const { return handle_.get(); }

 private:
  template <typename Value, typename Send>
  ChannelStatus offer(Value&& value, Send send) const {
    if constexpr (std::is_same_v<std::remove_cvref_t<Value>, T>) {
      detail::Outgoing<T> outgoing(std::forward<Value>(value));
      return outgoing.finish(send(native_handle(), outgoing.item()));
    } else {
      T converted = std::forward<Value>(value);
      return offer(std::move(converted), send);
    }
  }

  detail::Handle<typename Calls::Object> handle_;
};

// Between the threads of one scheduler.
template <typename T>
using Channel = BasicChannel<T, detail::LocalChannelCalls>;

}  // namespace threadimp

#endif  // THREADIMP_CHANNEL_HPP_
