// A core channel's buffer, which a sender and a receiver use at once without the channel's lock.
//
// Each of its two ends has a gate that admits one caller at a time. So however many kernel threads
// there are, the ring has one writer and one reader, and in a steady stream they share no cache
// line but the items'. Whoever holds the channel's lock may shut both gates, and then has the ring
// to itself. Whoever finds a gate shut takes the lock.
//
// The ordering relies on acquire and release alone, so it holds on weakly ordered CPUs:
//
// 1. A gate is taken or shut with acquire, and opened with release. So each caller at an end sees
//    all that earlier ones wrote there, and all that they had seen of the other end.
// 2. A caller copies its item, and then stores its end's `moved` with release. The other end loads
//    that with acquire before it goes to the slot. So an item, and all that its sender did before,
//    is written before it is read; and it is read before the slot is written again.
// 3. An old value of the other end's `moved` only makes the ring seem full or empty. Nobody waits
//    on that evidence: it shuts both gates, which by 1 gives it the true counts, and they stay shut
//    while it waits. So whoever could end the wait takes the lock and finds it. No step needs a
//    store to be ordered before a later load, as a flag that said "someone is waiting" would.
//
// Opening the gate is a caller's last access, so the ring may be freed once both have been shut.

#ifndef THREADIMP_CORES_SHARED_RING_H_
#define THREADIMP_CORES_SHARED_RING_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include "gthread/arch/arch.h"
#include "threadimp/poller/sys.h"
#include "threadimp/sync/item_ring.h"

namespace threadimp::internal {

class SharedRing : public ItemSlots {
 public:
  // Of a call without the lock. It is too soon if the gate is taken, or the ring full or empty.
  enum class Attempt : uint8_t { kDone, kTooSoon, kShut };

  SharedRing() = default;
  ~SharedRing() { discard(out_.slot, count()); }

  Attempt try_push(const void* item) {
    return pass(in_, [&] { return !full() && (push(item), true); });
  }

  Attempt try_pop(void* item) {
    return pass(out_, [&] { return !empty() && (pop(item), true); });
  }

  // These two are called with the channel's lock held.

  void shut() {
    shut(in_);
    shut(out_);
  }

  // The gates are shut. With no buffer they stay so.
  void open() {
    if (capacity() == 0) return;
    in_.gate.store(Gate::kOpen, std::memory_order_release);
    out_.gate.store(Gate::kOpen, std::memory_order_release);
  }

  // The rest are as ItemRing's, and are called while the gates are shut.

  [[nodiscard]] size_t count() const {
    return in_.moved.load(std::memory_order_relaxed) - out_.moved.load(std::memory_order_relaxed);
  }
  bool empty() { return is_at_limit(out_, in_, 0); }
  bool full() { return is_at_limit(in_, out_, capacity()); }

  void push(const void* item) {
    copy(at(in_.slot), item);
    advance(in_);
  }

  void pop(void* item) {
    copy(item, at(out_.slot));
    advance(out_);
  }

 private:
  enum class Gate : uint8_t { kOpen, kTaken, kShut };

  struct alignas(gthread::arch::kCacheLineBytes) End {
    std::atomic<Gate> gate = Gate::kShut;
    std::atomic<uint64_t> moved = 0;  // The items that have ever passed.
    uint64_t limit = 0;               // How many may, by the last look at the other end.
    size_t slot = 0;                  // The next to be used.
  };

  // Returns how it found the gate.
  static Gate change_if_open(End& end, Gate to) {
    Gate found = Gate::kOpen;
    end.gate.compare_exchange_strong(found, to, std::memory_order_acquire);
    return found;
  }

  [[gnu::always_inline]] static Attempt pass(End& end, auto move) {
    if (end.gate.load(std::memory_order_relaxed) == Gate::kShut) return Attempt::kShut;
    if (change_if_open(end, Gate::kTaken) != Gate::kOpen) return Attempt::kTooSoon;
    const bool moved = move();
    end.gate.store(Gate::kOpen, std::memory_order_release);
    return moved ? Attempt::kDone : Attempt::kTooSoon;
  }

  // A gate is taken for one copy. If that lasts, its taker has been preempted, and may need this
  // processor.
  static void shut(End& end) {
    constexpr int kTriesBeforeSleep = 200;
    constexpr timespec kSleep{0, 10'000};
    if (end.gate.load(std::memory_order_relaxed) == Gate::kShut) return;
    for (int tries = 1; change_if_open(end, Gate::kShut) == Gate::kTaken; ++tries) {
      if (tries % kTriesBeforeSleep == 0)
        sys::clock_nanosleep(CLOCK_MONOTONIC, 0, &kSleep, nullptr);
    }
  }

  static bool is_at_limit(End& end, const End& other, size_t lead) {
    const uint64_t moved = end.moved.load(std::memory_order_relaxed);
    if (moved < end.limit) [[likely]] {
      return false;
    }
    end.limit = other.moved.load(std::memory_order_acquire) + lead;
    return moved == end.limit;
  }

  void advance(End& end) const {
    if (++end.slot == capacity()) end.slot = 0;
    end.moved.store(end.moved.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  End in_;
  End out_;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_CORES_SHARED_RING_H_
