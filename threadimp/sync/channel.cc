// A waiter's item is never in its frames: a small one is in its record, and a large one on the
// heap. Whoever ends a wait moves the item too, so a woken thread has no more to do with the
// channel.

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/cases.h"
#include "threadimp/sync/item_ring.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::kMustWait;
using internal::Scheduler;
using internal::Selection;
using internal::State;
using internal::WaitData;
using sched::Deadline;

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

bool is_small(size_t item_size) { return item_size <= sizeof(WaitData::small_item); }

void* item_of(ThreadImp* waiter, size_t item_size) {
  return is_small(item_size) ? waiter->wait_data.small_item.data() : waiter->wait_data.large_item;
}

// Fills in the data of a wait, with `heap_item` for an item that is too large for a record. False
// if memory has run out.
bool pack(const Thread_Channel_Case& request, WaitData& data,
          std::unique_ptr<std::byte[]>& heap_item) {
  const internal::ItemRing& items = request.channel->items;
  void* place = &data.small_item;
  if (!is_small(items.item_size())) {
    heap_item.reset(new (std::nothrow) std::byte[items.item_size()]);
    if (heap_item == nullptr) return false;
    place = data.large_item = heap_item.get();
  }
  if (request.operation == THREAD_CHANNEL_SEND) items.copy(place, request.item);
  return true;
}

// A wait for one large item. A thread that is killed meanwhile leaves nothing behind.
class LargeWait final : public internal::Cleanup {
 public:
  static int run(const Thread_Channel_Case& request, Deadline deadline) {
    ThreadImp* self = internal::this_scheduler->current;
    if (const int error = prepare(self)) return error;
    const std::unique_ptr<LargeWait> wait(new (std::nothrow) LargeWait);
    WaitData data;
    if (wait == nullptr || !pack(request, data, wait->heap_item_)) return ENOMEM;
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

  std::unique_ptr<std::byte[]> heap_item_;
};

// The caller must serve it.
[[gnu::always_inline]] inline ThreadImp* first_waiting_to(int operation, Thread_Channel* channel) {
  const bool found = !channel->waiters.empty() && channel->awaited_operation == operation;
  return found ? Selection::claim_first(channel->waiters) : nullptr;
}

[[gnu::always_inline]] inline int try_send(Scheduler& scheduler, Thread_Channel* channel,
                                           const void* item) {
  internal::ItemRing& items = channel->items;
  if (items.points_into_swapped_frames(item)) return EFAULT;
  if (channel->closed) return EPIPE;
  if (ThreadImp* waiter = first_waiting_to(THREAD_CHANNEL_RECEIVE, channel)) {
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
  if (ThreadImp* waiter = first_waiting_to(THREAD_CHANNEL_SEND, channel)) {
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

int internal::try_case(const Thread_Channel_Case& request) {
  Scheduler& scheduler = *this_scheduler;
  return request.operation == THREAD_CHANNEL_SEND
             ? try_send(scheduler, request.channel, request.item)
             : try_receive(scheduler, request.channel, request.item);
}

int internal::arm_case(const Thread_Channel_Case& request, Selection::Branch& branch) {
  Thread_Channel* channel = request.channel;
  if (!channel->waiters.empty() && channel->awaited_operation != request.operation) return EINVAL;
  channel->awaited_operation = request.operation;
  WaitData data;
  if (!pack(request, data, branch.heap_item)) return ENOMEM;
  const int error = branch.watch.arm(&channel->waiters, State::kChannel, sched::kForever, data);
  if (error == 0 && request.operation == THREAD_CHANNEL_RECEIVE) {
    const size_t size = channel->items.item_size();
    branch.delivery = {request.item, item_of(branch.watch.record(), size), size};
  }
  return error;
}

void internal::require_usable(Thread_Channel* channel, const char* call) { enter(channel, call); }

void Thread_Channel_Close(Thread_Channel* channel) {
  internal::enter(channel, __func__);
  channel->closed = true;
  while (ThreadImp* waiter = Selection::claim_first(channel->waiters)) sched::wake(waiter, EPIPE);
}

size_t Thread_Channel_Count(Thread_Channel* channel) {
  internal::enter(channel, __func__);
  return channel->items.count();
}

void Thread_Channel_Free(Thread_Channel* channel) {
  if (channel != nullptr && channel->owner.is_callers()) Selection::drop_stale(channel->waiters);
  internal::free_object(channel, __func__);
}
