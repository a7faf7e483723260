// The package's record of a thread, and the queue that threads stand in.

#ifndef THREADIMP_SCHEDULER_THREAD_H_
#define THREADIMP_SCHEDULER_THREAD_H_

#include <gthread.h>
#include <threadimp/thread.h>
#include <threadimp/thread_data.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace threadimp::internal {

enum class State : uint8_t {
  kFree,    // Not a thread; or a watch that is not armed.
  kEnded,   // On the Undertaker's dead list.
  kBuried,  // Its stack or swap area has been recycled, but a joiner still needs this record.
  kReady,   // In the ready queue. The running thread is too, at the head of its priority.

  // The rest are waits, named for what ends them.
  kSuspend,
  kTime,
  kDescriptor,
  kThread,
  kSemaphore,
  kMutex,
  kCondition,
  kRwLock,
  kEvent,
  kChannel,
  kSignal,
  kBlockingCall,
  kMessage,
  kDispatch,  // The master, until no thread is ready.
  kStep,      // The master, until no thread is ready or the next tick.
  kRun,       // The master, until no thread is left.
};

enum Flag : uint8_t {
  kCheckedMaster = 1,  // The master, while a switch from it must check its depth.
  kOwnFloat = 2,
  kCancelled = 4,
  kShielded = 8,
  kUninterruptible = 16,  // Of its present wait.
  kJoinable = 32,
  kBackground = 64,  // Serves the library: not counted or listed, and Thread_Run does not wait.
  kWatch = 128,      // Not a thread, but a callback that waits like one.
};

// A ring in order of arrival, linked through the control blocks. It is empty when zeroed, so a
// plain C structure can hold one in the space of a pointer. It must not move while in use.
struct WaitQueue {
  ThreadImp* head = nullptr;

  [[nodiscard]] bool empty() const { return head == nullptr; }
  [[nodiscard]] ThreadImp* after(const ThreadImp* thread) const;  // Null after the last.
  void push_back(ThreadImp* thread);
  void remove(ThreadImp* thread);
};

// What a waiter and its waker pass each other. The reason for the wait says which member is in use.
union WaitData {
  struct Descriptor {
    int fd;
    uint16_t events;  // Those wanted, as poll(2) spells them; after the wait, those seen.
    uint16_t
        exclusive;  // Nonzero if it will consume what is ready, so that its equals may wait on.
  };

  uint64_t ticket = 0;  // A lock or a personality's semaphore: the order of arrival.
  Descriptor descriptor;
  ThreadImp* joined;                    // Null if the wait is no Thread_Join.
  const void* mutex;                    // A condition: what its waiter will lock again, or null.
  int signal;                           // The one that ended the wait.
  std::array<std::byte, 8> small_item;  // A channel: an item that fits here,
  std::byte* large_item;                // or else its copy on the heap.
};

class Cleanup;

// A thread's name, cleanups and values for keys. Few threads have any, so it is allocated on
// demand.
struct ThreadData {
  static constexpr Thread_Key kInlineKeys = 4;

  std::array<void*, kInlineKeys> values{};
  void** more_values = nullptr;  // Their count is in the word before them.
  char* name = nullptr;
  Cleanup* newest_cleanup = nullptr;
  void* task = nullptr;

  [[nodiscard]] Thread_Key more_count() const {
    return more_values == nullptr ? 0 : reinterpret_cast<uintptr_t>(more_values[-1]);
  }
};

static_assert(sizeof(ThreadData) == 64);

// A thread's data, and its task: what the C++ API knows it by. Most threads with a task have no
// data, and then this word holds the task's address itself.
class Extras {
 public:
  static constexpr uintptr_t kIsData = 1;

  [[nodiscard]] bool empty() const { return word_ == 0; }
  [[nodiscard]] bool has_data() const { return (word_ & kIsData) != 0; }
  [[nodiscard]] ThreadData& data() const { return *reinterpret_cast<ThreadData*>(word_ - kIsData); }
  [[nodiscard]] void* task() const {
    return has_data() ? data().task : reinterpret_cast<void*>(word_);
  }

  void set_data(ThreadData* data) {
    data->task = task();
    word_ = reinterpret_cast<uintptr_t>(data) + kIsData;
  }

  void set_task(void* task) {
    if (has_data()) {
      data().task = task;
    } else {
      word_ = reinterpret_cast<uintptr_t>(task);
    }
  }

 private:
  uintptr_t word_ = 0;
};

}  // namespace threadimp::internal

// All that a wait needs is here and not on the stack, where a swapped thread's would be away.
struct ThreadImp {
  GThread_CB_Template cb;
  int saved_errno;
  threadimp::internal::State state;
  uint8_t result;  // What its wait returns.
  uint8_t level;   // The priority, counted from 0.
  uint8_t flags;   // Of Flag.
  union {
    threadimp::internal::WaitQueue* queue;  // While it waits: where, or null.
    const void* later_turn;  // While it is ready: a guess at who runs a little later, to prefetch.
  };
  threadimp::internal::WaitData wait_data;
  uint32_t timer_slot;  // Its place in the timer heap, or 0.
  uint32_t id;
  threadimp::internal::WaitQueue joiners;
  threadimp::internal::Extras extras;
};

static_assert(sizeof(ThreadImp) == sizeof(GThread_CB_Template) + 48,
              "with its pool's overhead, a thread's budget is 64 bytes beyond its control block");

namespace threadimp::internal {

inline ThreadImp* thread_of(GThread_CB cb) { return reinterpret_cast<ThreadImp*>(cb); }
inline ThreadImp* next_in_ring(const ThreadImp* thread) { return thread_of(thread->cb.LinkNext); }

inline bool is_waiting(const ThreadImp* thread) { return thread->state > State::kReady; }
inline bool has_ended(const ThreadImp* thread) { return thread->state < State::kReady; }
inline bool is_swapped(const ThreadImp* thread) { return GTHREAD_SWAPAREA_VALID(&thread->cb); }

inline bool has(const ThreadImp* thread, unsigned flags) { return (thread->flags & flags) != 0; }

inline void set_flag(ThreadImp* thread, Flag flag, bool on) {
  thread->flags = on ? thread->flags | flag : thread->flags & ~flag;
}

inline bool is_cancelled(const ThreadImp* thread) {
  return (thread->flags & (kCancelled | kShielded)) == kCancelled;
}

inline void* data_of(const ThreadImp* thread, Thread_Key key) {
  if (!thread->extras.has_data()) return nullptr;
  const ThreadData& data = thread->extras.data();
  if (key < ThreadData::kInlineKeys) [[likely]] {
    return data.values[key];
  }
  key -= ThreadData::kInlineKeys;
  return key < data.more_count() ? data.more_values[key] : nullptr;
}

inline void link_before(ThreadImp* thread, ThreadImp* successor) {
  GThread_CB predecessor = successor->cb.LinkPrev;
  thread->cb.LinkNext = &successor->cb;
  thread->cb.LinkPrev = predecessor;
  predecessor->LinkNext = &thread->cb;
  successor->cb.LinkPrev = &thread->cb;
}

inline void unlink(ThreadImp* thread) {
  GThread_CB next = thread->cb.LinkNext;
  GThread_CB previous = thread->cb.LinkPrev;
  next->LinkPrev = previous;
  previous->LinkNext = next;
}

inline ThreadImp* WaitQueue::after(const ThreadImp* thread) const {
  return next_in_ring(thread) == head ? nullptr : next_in_ring(thread);
}

inline void WaitQueue::push_back(ThreadImp* thread) {
  if (head != nullptr) [[unlikely]] {
    return link_before(thread, head);
  }
  thread->cb.LinkNext = thread->cb.LinkPrev = &thread->cb;
  head = thread;
}

inline void WaitQueue::remove(ThreadImp* thread) {
  ThreadImp* next = next_in_ring(thread);
  if (next == thread) [[likely]] {
    head = nullptr;
    return;
  }
  unlink(thread);
  if (head == thread) head = next;
}

// Moves a waiter from its queue to `due`, whose waiters are about to be woken with their results.
inline void make_due(ThreadImp* waiter, int result, WaitQueue& due) {
  if (waiter->queue != nullptr) waiter->queue->remove(waiter);
  due.push_back(waiter);
  waiter->queue = &due;
  waiter->result = result;
}

// What the two kinds of Watch share: a record that stands in queues and timers as a thread's does,
// and a callback to run where a thread would become ready.
class CallbackWaiter {
 public:
  using Callback = void (*)(void* context, int result);

  CallbackWaiter(Callback callback, void* context) : callback_(callback), context_(context) {
    record_.flags = kWatch;
  }
  CallbackWaiter(const CallbackWaiter&) = delete;
  CallbackWaiter& operator=(const CallbackWaiter&) = delete;

  [[nodiscard]] bool armed() const { return is_waiting(&record_); }
  ThreadImp* record() { return &record_; }
  [[nodiscard]] void* context() const { return context_; }
  void call(int result) { callback_(context_, result); }

 private:
  ThreadImp record_{};
  Callback callback_;
  void* context_;
};

inline void enter_wait(ThreadImp* waiter, WaitQueue* queue, State reason, WaitData data) {
  waiter->state = reason;
  waiter->wait_data = data;
  waiter->queue = queue;
  if (queue != nullptr) queue->push_back(waiter);
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_THREAD_H_
