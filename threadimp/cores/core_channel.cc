// One lock guards a channel and the waits in its queue. Whoever ends a wait moves its item and
// tells its owner, all under that lock. The owner takes the lock again before it believes a timeout
// or a cancellation, so an item is moved exactly when both sides return 0.
//
// While nobody waits and the channel is not closed, items pass through the buffer without the lock.
// Whoever takes the lock for more than leaving the queue shuts the buffer's gates first, and they
// open again after a send or receive that leaves the channel in that state.

#include <pthread.h>
#include <threadimp.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstring>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "threadimp/cores/cases.h"
#include "threadimp/cores/fork.h"
#include "threadimp/cores/shared_ring.h"
#include "threadimp/cores/spinner.h"
#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/sync/item_ring.h"
#include "threadimp/sync/object.h"
#include "threadimp/sync/ref_count.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::kMustWait;
using internal::Selection;
using sched::Deadline;
using Attempt = internal::SharedRing::Attempt;
using Lock = std::unique_lock<std::mutex>;

namespace {
class Wait;
}

struct Thread_Core_Channel {
  Thread_Core_Channel();
  Thread_Core_Channel(const Thread_Core_Channel&) = delete;
  Thread_Core_Channel& operator=(const Thread_Core_Channel&) = delete;
  ~Thread_Core_Channel();

  internal::SharedRing items;
  std::mutex mutex;
  std::list<Wait*> waiters;  // All senders or all receivers, since one of each would have met.
  int awaited_operation = 0;
  internal::RefCount
      users;  // The client, and each wait: one that has been served may outlive the client.
  bool closed = false;
  bool inherited = false;  // From the parent process.

  // Among all channels, under `channels_mutex`.
  Thread_Core_Channel* older = nullptr;
  Thread_Core_Channel* newer = nullptr;
};

namespace {

constinit std::mutex channels_mutex;
constinit Thread_Core_Channel* newest_channel = nullptr;
constinit std::atomic<size_t> running_workers = 0;
constinit std::atomic<bool> has_lost_workers = false;
constinit thread_local internal::Spinner spinner;

void release(Thread_Core_Channel* channel, Lock& lock) {
  const bool last = channel->users.release();
  lock.unlock();
  if (last) delete channel;
}

class Wait final : public internal::Cleanup, public Selection::Remote {
 public:
  // Joins the queue, for a case of a select if there is a `branch`. Throws std::bad_alloc.
  Wait(Thread_Core_Channel* channel, int operation, const void* item, Selection::Branch* branch)
      : channel_(channel),
        branch_(branch),
        item_(new std::byte[channel->items.item_size()]),
        place_(channel->waiters.insert(channel->waiters.end(), this)) {
    channel->users.retain();
    channel->awaited_operation = operation;
    if (operation == THREAD_CHANNEL_SEND) channel->items.copy(item_.get(), item);
  }

  void* item() { return item_.get(); }

  void withdraw() override {
    Lock lock(channel_->mutex);
    const int result = leave(lock, 0);
    if (branch_ != nullptr) branch_->result = result;
  }

  // The rest are called with the lock held.

  [[nodiscard]] bool is_beside(const Selection::Branch& other) const {
    return branch_ != nullptr && branch_->selection == other.selection;
  }

  // After this it must be finished. A select that has ended otherwise leaves the queue instead.
  bool claim() {
    if (branch_ == nullptr || branch_->claim_remotely()) return true;
    dequeue(0);
    return false;
  }

  void drop_if_stale() {
    if (branch_ != nullptr && branch_->selection->is_decided()) dequeue(0);
  }

  int expect_answer() { return notifier_.emplace(answer, this).expect(true); }

  // In the child of a fork. A wait of a kernel thread that is gone must not be given items.
  void after_fork() {
    if (pthread_equal(kernel_thread_, pthread_self()) == 0) {
      channel_->waiters.erase(place_);
    } else if (has_lost_workers && claim()) {
      finish(ECHILD);
    }
  }

  void finish(int result) {
    dequeue(result);
    if (notifier_) return notifier_->notify();
    finished_.notify_one();
  }

  // Returns why it stopped, which counts only if the wait is still unfinished.
  int block(Lock& lock, Deadline deadline) {
    return sched::is_initialised() ? park(lock, deadline) : sleep(lock, deadline);
  }

  // Releases the lock, and perhaps the channel.
  int leave(Lock& lock, int why_stopped) {
    if (!result_) channel_->waiters.erase(place_);
    release(channel_, lock);
    return result_.value_or(why_stopped);
  }

 private:
  void dequeue(int result) {
    channel_->waiters.erase(place_);
    result_ = result;
  }

  int park(Lock& lock, Deadline deadline) {
    ThreadImp* self = sched::self();
    if (const int error = prepare(self)) return error;
    if (const int error = expect_answer()) return error;
    lock.unlock();
    attach(self);
    const int result = sched::park(nullptr, sched::State::kChannel, deadline);
    detach();
    lock.lock();
    return result;
  }

  int sleep(Lock& lock, Deadline deadline) {
    const std::chrono::steady_clock::time_point time{std::chrono::nanoseconds(deadline)};
    finished_.wait_until(lock, time, [&] { return result_.has_value(); });
    return ETIMEDOUT;
  }

  static void answer(void* context) {
    const auto* wait = static_cast<Wait*>(context);
    if (wait->branch_ != nullptr) return wait->branch_->selection->wake();
    if (sched::is_waiting(wait->thread())) sched::wake(wait->thread(), 0);
  }

  void clean_up() override {
    withdraw();
    delete this;
  }

  Thread_Core_Channel* channel_;
  Selection::Branch* branch_;
  std::unique_ptr<std::byte[]> item_;
  std::list<Wait*>::iterator place_;
  pthread_t kernel_thread_ = pthread_self();
  std::optional<int> result_;
  std::optional<sched::Notifier> notifier_;
  std::condition_variable finished_;  // For a kernel thread that has no scheduler.
};

int wait(Thread_Core_Channel* channel, Lock& lock, int operation, void* item, int64_t timeout) {
  if (sched::is_initialised() && sched::is_cancelled(sched::self())) return ECANCELED;
  if (timeout == 0) return ETIMEDOUT;
  if (channel->inherited && has_lost_workers) return ECHILD;
  spinner.note_wait();
  std::unique_ptr<Wait> wait;
  try {
    wait = std::make_unique<Wait>(channel, operation, item, nullptr);
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
  const size_t size = channel->items.item_size();
  const int result = wait->leave(lock, wait->block(lock, sched::deadline_after(timeout)));
  if (result == 0 && operation == THREAD_CHANNEL_RECEIVE) std::memcpy(item, wait->item(), size);
  return result;
}

Lock lock_channel(Thread_Core_Channel* channel) {
  Lock lock(channel->mutex);
  channel->items.shut();
  return lock;
}

// The caller must finish it.
[[gnu::always_inline]] inline Wait* first_waiting_to(int operation,
                                                     const Thread_Core_Channel* channel) {
  while (!channel->waiters.empty() && channel->awaited_operation == operation) {
    if (Wait* first = channel->waiters.front(); first->claim()) return first;
  }
  return nullptr;
}

[[gnu::always_inline]] inline int try_send(Thread_Core_Channel* channel, const void* item) {
  internal::SharedRing& items = channel->items;
  if (channel->closed) return EPIPE;
  if (Wait* receiver = first_waiting_to(THREAD_CHANNEL_RECEIVE, channel)) {
    items.copy(receiver->item(), item);
    receiver->finish(0);
    return 0;
  }
  if (items.full()) return kMustWait;
  items.push(item);
  return 0;
}

[[gnu::always_inline]] inline int try_receive(Thread_Core_Channel* channel, void* item) {
  internal::SharedRing& items = channel->items;
  if (Wait* sender = first_waiting_to(THREAD_CHANNEL_SEND, channel)) {
    pop_and_push(items, item, sender->item());
    sender->finish(0);
    return 0;
  }
  if (items.empty()) return channel->closed ? EPIPE : kMustWait;
  items.pop(item);
  return 0;
}

[[gnu::always_inline]] inline Attempt try_without_lock(const internal::CoreCase& request) {
  const auto [channel, operation, item] = request;
  return operation == THREAD_CHANNEL_SEND ? channel->items.try_push(item)
                                          : channel->items.try_pop(item);
}

int try_with_lock(const internal::CoreCase& request) {
  const auto [channel, operation, item] = request;
  const int result =
      operation == THREAD_CHANNEL_SEND ? try_send(channel, item) : try_receive(channel, item);
  if (result == 0 && channel->waiters.empty() && !channel->closed) channel->items.open();
  return result;
}

[[gnu::noinline]] int transfer_slowly(Thread_Core_Channel* channel, int operation, void* item,
                                      int64_t timeout, Attempt first) {
  const internal::CoreCase request{channel, operation, item};
  if (first == Attempt::kTooSoon &&
      spinner.spin(timeout, [&] { return try_without_lock(request); })) {
    return 0;
  }
  Lock lock = lock_channel(channel);
  const int result = try_with_lock(request);
  return result != kMustWait ? result : wait(channel, lock, operation, item, timeout);
}

[[gnu::always_inline]] inline bool is_refused(const internal::CoreCase& request) {
  return request.operation == THREAD_CHANNEL_SEND &&
         request.channel->items.points_into_swapped_frames(request.item);
}

[[gnu::always_inline]] inline int transfer(Thread_Core_Channel* channel, int operation, void* item,
                                           int64_t timeout, const char* call) {
  internal::require(item, "item", call);
  internal::require(channel, "channel", call);
  if (is_refused({channel, operation, item})) return EFAULT;
  const Attempt first = try_without_lock({channel, operation, item});
  return first == Attempt::kDone ? 0 : transfer_slowly(channel, operation, item, timeout, first);
}

// No channel may be half changed when the other kernel threads vanish.
void before_fork() {
  channels_mutex.lock();
  for (auto* channel = newest_channel; channel != nullptr; channel = channel->older)
    lock_channel(channel).release();
}

void after_fork() {
  for (auto* channel = newest_channel; channel != nullptr; channel = channel->older)
    channel->mutex.unlock();
  channels_mutex.unlock();
}

void in_child_of_fork() {
  if (running_workers.exchange(0) > 0) has_lost_workers = true;
  for (auto* channel = newest_channel; channel != nullptr; channel = channel->older) {
    channel->inherited = true;
    for (auto next = channel->waiters.begin(); next != channel->waiters.end();)
      (*next++)->after_fork();
  }
  after_fork();
}

}  // namespace

Thread_Core_Channel::Thread_Core_Channel() {
  // The lock is held for a few nanoseconds, so a short spin beats putting a scheduler to sleep.
  *mutex.native_handle() = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  [[maybe_unused]] static const int registered =
      pthread_atfork(before_fork, after_fork, in_child_of_fork);
  const std::lock_guard lock(channels_mutex);
  older = std::exchange(newest_channel, this);
  if (older != nullptr) older->newer = this;
}

Thread_Core_Channel::~Thread_Core_Channel() {
  const std::lock_guard lock(channels_mutex);
  if (older != nullptr) older->newer = newer;
  (newer != nullptr ? newer->older : newest_channel) = older;
}

void internal::note_workers_started(size_t count) {
  running_workers += count;
  has_lost_workers = false;
}

void internal::note_worker_ended() { --running_workers; }

Thread_Core_Channel* internal::new_core_channel(size_t capacity, size_t item_size,
                                                Discard discard) {
  return new_channel<Thread_Core_Channel>(capacity, item_size, discard);
}

Thread_Core_Channel* Thread_Core_Channel_New(size_t capacity, size_t item_size) {
  return internal::new_core_channel(capacity, item_size, nullptr);
}

int Thread_Core_Channel_Send(Thread_Core_Channel* channel, const void* item, int64_t timeout) {
  return transfer(channel, THREAD_CHANNEL_SEND, const_cast<void*>(item), timeout, __func__);
}

int Thread_Core_Channel_Receive(Thread_Core_Channel* channel, void* item, int64_t timeout) {
  return transfer(channel, THREAD_CHANNEL_RECEIVE, item, timeout, __func__);
}

int internal::try_case(const CoreCase& request) {
  if (is_refused(request)) return EFAULT;
  if (try_without_lock(request) == Attempt::kDone) return 0;
  const Lock lock = lock_channel(request.channel);
  return try_with_lock(request);
}

int internal::arm_case(const CoreCase& request, Selection::Branch& branch) try {
  const auto [channel, operation, item] = request;
  const Lock lock = lock_channel(channel);
  if (!channel->waiters.empty() && channel->awaited_operation != operation) {
    return channel->waiters.front()->is_beside(branch) ? EINVAL : kTryAgain;
  }
  const bool sends = operation == THREAD_CHANNEL_SEND;
  if (channel->closed || !(sends ? channel->items.full() : channel->items.empty()))
    return kTryAgain;
  if (channel->inherited && has_lost_workers) return ECHILD;
  auto* wait = new Wait(channel, operation, item, &branch);
  branch.share_with(wait);
  if (!sends) branch.delivery = {item, wait->item(), channel->items.item_size()};
  return wait->expect_answer();
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

void Thread_Core_Channel_Close(Thread_Core_Channel* channel) {
  internal::require(channel, "channel", __func__);
  const Lock lock = lock_channel(channel);
  channel->closed = true;
  while (Wait* waiter = first_waiting_to(channel->awaited_operation, channel))
    waiter->finish(EPIPE);
}

size_t Thread_Core_Channel_Count(Thread_Core_Channel* channel) {
  internal::require(channel, "channel", __func__);
  const Lock lock = lock_channel(channel);
  return channel->items.count();
}

void Thread_Core_Channel_Free(Thread_Core_Channel* channel) {
  if (channel == nullptr) return;
  Lock lock = lock_channel(channel);
  for (auto next = channel->waiters.begin(); next != channel->waiters.end();)
    (*next++)->drop_if_stale();
  if (!channel->waiters.empty()) internal::fault(__func__, "the channel still has waiters");
  release(channel, lock);
}
