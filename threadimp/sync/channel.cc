// A waiter's item is never in its frames: a small one is in its record, and a large one on the
// heap. Whoever ends a wait moves the item too, so a woken thread has no more to do with the
// channel.

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <span>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/item_ring.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::Scheduler;
using internal::State;
using internal::WaitData;
using sched::Deadline;
using sched::Watch;

struct Thread_Channel {
  static constexpr const char* kName = "channel";

  // All senders or all receivers, since one of each would have met.
  internal::WaitQueue waiters;
  sched::Owner owner;
  int awaited_operation = 0;
  bool closed = false;
  internal::ItemRing items;
};

namespace {

constexpr int kMustWait = -1;

bool is_small(size_t item_size) { return item_size <= sizeof(WaitData::small_item); }

void* item_of(ThreadImp* waiter, size_t item_size) {
  return is_small(item_size) ? waiter->wait_data.small_item.data() : waiter->wait_data.large_item;
}

// The heap's copy of an item that is too large for a record.
class HeapItem {
 public:
  // Fills in the data of a wait. False if memory has run out.
  bool pack(const Thread_Channel_Case& request, WaitData& data) {
    const internal::ItemRing& items = request.channel->items;
    void* place = &data.small_item;
    if (!is_small(items.item_size())) {
      bytes_.reset(new (std::nothrow) std::byte[items.item_size()]);
      if (bytes_ == nullptr) return false;
      place = bytes_.get();
      data.large_item = bytes_.get();
    }
    if (request.operation == THREAD_CHANNEL_SEND) items.copy(place, request.item);
    return true;
  }

 private:
  std::unique_ptr<std::byte[]> bytes_;
};

// A wait for one large item. A thread that is killed meanwhile leaves nothing behind.
class LargeWait final : public internal::Cleanup {
 public:
  static int run(const Thread_Channel_Case& request, Deadline deadline) {
    ThreadImp* self = internal::this_scheduler->current;
    if (const int error = prepare(self)) return error;
    const std::unique_ptr<LargeWait> wait(new (std::nothrow) LargeWait);
    WaitData data;
    if (wait == nullptr || !wait->heap_item_.pack(request, data)) return ENOMEM;
    const size_t size = request.channel->items.item_size();
    wait->attach(self);
    const int result = sched::park(&request.channel->waiters, State::kChannel, deadline, data);
    wait->detach();
    if (result == 0 && request.operation == THREAD_CHANNEL_RECEIVE) {
      std::memcpy(request.item, item_of(self, size), size);
    }
    return result;
  }

 private:
  void clean_up() override { delete this; }

  HeapItem heap_item_;
};

// A wait on several channels: a watch stands in each queue, and the first to be served withdraws
// the rest and wakes the thread.
class Selection final : public internal::Cleanup {
 public:
  static int run(std::span<const Thread_Channel_Case> cases, size_t* chosen, Deadline deadline);

  // Whether this is a watch whose thread has been woken by something else, and has yet to run.
  static bool is_stale(ThreadImp* waiter) {
    const Watch* watch = Watch::of(waiter);
    return watch != nullptr &&
           !sched::is_waiting(static_cast<Branch*>(watch->context())->selection->thread());
  }

 private:
  struct Branch {
    HeapItem heap_item;
    Watch watch{served, this};
    Selection* selection = nullptr;
    void* destination = nullptr;  // Null for a send.
    size_t item_size = 0;
  };

  explicit Selection(size_t count) : branches_(new(std::nothrow) Branch[count]), count_(count) {}

  static void served(void* context, int result) {
    auto* branch = static_cast<Branch*>(context);
    Selection& selection = *branch->selection;
    selection.served_ = branch;
    for (size_t index = 0; index < selection.count_; ++index) {
      selection.branches_[index].watch.disarm();
    }
    sched::wake(selection.thread(), result);
  }

  int arm(Branch& branch, const Thread_Channel_Case& request);
  void clean_up() override { delete this; }

  std::unique_ptr<Branch[]> branches_;
  size_t count_;
  Branch* served_ = nullptr;
};

int Selection::arm(Branch& branch, const Thread_Channel_Case& request) {
  Thread_Channel* channel = request.channel;
  if (channel == nullptr) return 0;
  if (!channel->waiters.empty() && channel->awaited_operation != request.operation) return EINVAL;
  channel->awaited_operation = request.operation;
  branch.selection = this;
  branch.item_size = channel->items.item_size();
  if (request.operation == THREAD_CHANNEL_RECEIVE) branch.destination = request.item;
  WaitData data;
  if (!branch.heap_item.pack(request, data)) return ENOMEM;
  return branch.watch.arm(&channel->waiters, State::kChannel, sched::kForever, data);
}

int Selection::run(std::span<const Thread_Channel_Case> cases, size_t* chosen, Deadline deadline) {
  ThreadImp* self = internal::this_scheduler->current;
  if (const int error = prepare(self)) return error;
  const std::unique_ptr<Selection> selection(new (std::nothrow) Selection(cases.size()));
  if (selection == nullptr || selection->branches_ == nullptr) return ENOMEM;
  for (size_t index = 0; index < cases.size(); ++index) {
    if (const int error = selection->arm(selection->branches_[index], cases[index])) return error;
  }
  selection->attach(self);
  const int result = sched::park(nullptr, State::kChannel, deadline);
  selection->detach();
  if (Branch* branch = selection->served_) {
    *chosen = branch - selection->branches_.get();
    if (result == 0 && branch->destination != nullptr) {
      std::memcpy(branch->destination, item_of(branch->watch.record(), branch->item_size),
                  branch->item_size);
    }
  }
  return result;
}

ThreadImp* first_waiter(Thread_Channel* channel) {
  while (!channel->waiters.empty() && Selection::is_stale(channel->waiters.head)) [[unlikely]] {
    Watch::of(channel->waiters.head)->disarm();
  }
  return channel->waiters.head;
}

[[gnu::always_inline]] inline int try_send(Scheduler& scheduler, Thread_Channel* channel,
                                           const void* item) {
  internal::ItemRing& items = channel->items;
  if (items.points_into_swapped_frames(item)) return EFAULT;
  if (channel->closed) return EPIPE;
  ThreadImp* waiter = first_waiter(channel);
  if (waiter != nullptr && channel->awaited_operation == THREAD_CHANNEL_RECEIVE) {
    items.copy(item_of(waiter, items.item_size()), item);
    internal::wake_first(scheduler, channel->waiters, 0);
    return 0;
  }
  if (items.full()) return kMustWait;
  items.push(item);
  return 0;
}

[[gnu::always_inline]] inline int try_receive(Scheduler& scheduler, Thread_Channel* channel,
                                              void* item) {
  internal::ItemRing& items = channel->items;
  ThreadImp* waiter = first_waiter(channel);
  if (waiter != nullptr && channel->awaited_operation == THREAD_CHANNEL_SEND) {
    items.pop_and_push(item, item_of(waiter, items.item_size()));
    internal::wake_first(scheduler, channel->waiters, 0);
    return 0;
  }
  if (items.empty()) return channel->closed ? EPIPE : kMustWait;
  items.pop(item);
  return 0;
}

[[gnu::noinline]] int wait_with_large_item(Thread_Channel* channel, int operation, void* item,
                                           Deadline deadline) {
  return LargeWait::run({channel, operation, item}, deadline);
}

[[gnu::noinline]] int wait_to_send(Thread_Channel* channel, const void* item, int64_t timeout) {
  const Deadline deadline = sched::deadline_after(timeout);
  channel->awaited_operation = THREAD_CHANNEL_SEND;
  if (!is_small(channel->items.item_size())) {
    return wait_with_large_item(channel, THREAD_CHANNEL_SEND, const_cast<void*>(item), deadline);
  }
  Scheduler& scheduler = *internal::this_scheduler;
  WaitData& data = scheduler.current->wait_data;
  channel->items.copy(&data.small_item, item);
  return internal::park(scheduler, &channel->waiters, State::kChannel, deadline, data);
}

[[gnu::noinline]] int wait_to_receive(Thread_Channel* channel, void* item, int64_t timeout) {
  const Deadline deadline = sched::deadline_after(timeout);
  const size_t size = channel->items.item_size();
  channel->awaited_operation = THREAD_CHANNEL_RECEIVE;
  if (!is_small(size)) {
    return wait_with_large_item(channel, THREAD_CHANNEL_RECEIVE, item, deadline);
  }
  const int result =
      internal::park(*internal::this_scheduler, &channel->waiters, State::kChannel, deadline);
  if (result == 0)
    internal::copy_item(item, &internal::this_scheduler->current->wait_data.small_item, size);
  return result;
}

}  // namespace

Thread_Channel* internal::new_local_channel(size_t capacity, size_t item_size, Discard discard) {
  return new_channel<Thread_Channel>(capacity, item_size, discard);
}

Thread_Channel* Thread_Channel_New(size_t capacity, size_t item_size) {
  return internal::new_local_channel(capacity, item_size, nullptr);
}

int Thread_Channel_Send(Thread_Channel* channel, const void* item, int64_t timeout) {
  internal::require(item, "item", __func__);
  const int result = try_send(internal::enter(channel, __func__), channel, item);
  return result == kMustWait ? wait_to_send(channel, item, timeout) : result;
}

int Thread_Channel_Receive(Thread_Channel* channel, void* item, int64_t timeout) {
  internal::require(item, "item", __func__);
  const int result = try_receive(internal::enter(channel, __func__), channel, item);
  return result == kMustWait ? wait_to_receive(channel, item, timeout) : result;
}

int Thread_Channel_Select(const Thread_Channel_Case* cases, size_t count, size_t* chosen,
                          int64_t timeout) {
  Scheduler& scheduler = internal::scheduler(__func__);
  internal::require(chosen, "place for the chosen index", __func__);
  *chosen = count;
  if (count > THREAD_CHANNEL_CASES_MAX) return EINVAL;
  if (count > 0) internal::require(cases, "array of cases", __func__);
  for (const auto& [channel, operation, item] : std::span(cases, count)) {
    if (channel == nullptr) continue;
    internal::enter(channel, __func__);
    internal::require(item, "item", __func__);
    if (operation != THREAD_CHANNEL_SEND && operation != THREAD_CHANNEL_RECEIVE) return EINVAL;
  }
  for (size_t index = 0; index < count; ++index) {
    const auto [channel, operation, item] = cases[index];
    if (channel == nullptr) continue;
    const int result = operation == THREAD_CHANNEL_SEND ? try_send(scheduler, channel, item)
                                                        : try_receive(scheduler, channel, item);
    if (result != kMustWait) {
      *chosen = index;
      return result;
    }
  }
  return Selection::run({cases, count}, chosen, sched::deadline_after(timeout));
}

void Thread_Channel_Close(Thread_Channel* channel) {
  internal::enter(channel, __func__);
  channel->closed = true;
  while (ThreadImp* waiter = first_waiter(channel)) sched::wake(waiter, EPIPE);
}

size_t Thread_Channel_Count(Thread_Channel* channel) {
  internal::enter(channel, __func__);
  return channel->items.count();
}

void Thread_Channel_Free(Thread_Channel* channel) {
  // Stale watches are no waiters.
  if (channel != nullptr && channel->owner.is_callers()) first_waiter(channel);
  internal::free_object(channel, __func__);
}
