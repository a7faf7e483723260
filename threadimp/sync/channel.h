// The steps of sending and receiving, inline for the plain calls and for a select.
// scheduler/selection.h has their results.
//
// A waiter's item is never in its frames: a small one is in its record, and a large one on the
// heap. Whoever ends a wait moves the item too, so a woken thread has no more to do with the
// channel.

#ifndef THREADIMP_SYNC_CHANNEL_H_
#define THREADIMP_SYNC_CHANNEL_H_

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <memory>
#include <new>

#include "threadimp/scheduler/owner.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/scheduler/wake.h"
#include "threadimp/sync/item_ring.h"

struct Thread_Channel {
  static constexpr const char* kName = "channel";

  // All senders or all receivers, since one of each would have met.
  threadimp::internal::WaitQueue waiters;
  threadimp::sched::Owner owner;
  int awaited_operation = 0;
  bool closed = false;
  threadimp::internal::ItemRing items;
};

namespace threadimp::internal {

inline bool is_small(size_t item_size) { return item_size <= sizeof(WaitData::small_item); }

inline void* item_of(ThreadImp* waiter, size_t item_size) {
  return is_small(item_size) ? waiter->wait_data.small_item.data() : waiter->wait_data.large_item;
}

// Fills in the data of a wait, with `heap_item` for an item that is too large for a record. False
// if memory has run out.
[[gnu::always_inline]] inline bool pack(const Thread_Channel_Case& request, WaitData& data,
                                        std::unique_ptr<std::byte[]>& heap_item) {
  const ItemRing& items = request.channel->items;
  void* place = &data.small_item;
  if (!is_small(items.item_size())) {
    heap_item.reset(new (std::nothrow) std::byte[items.item_size()]);
    if (heap_item == nullptr) return false;
    place = data.large_item = heap_item.get();
  }
  if (request.operation == THREAD_CHANNEL_SEND) items.copy(place, request.item);
  return true;
}

// The caller must serve it.
[[gnu::always_inline]] inline ThreadImp* first_waiting_to(int operation, Thread_Channel* channel) {
  const bool found = !channel->waiters.empty() && channel->awaited_operation == operation;
  return found ? Selection::claim_first(channel->waiters) : nullptr;
}

[[gnu::always_inline]] inline int try_send(Scheduler& scheduler, Thread_Channel* channel,
                                           const void* item) {
  ItemRing& items = channel->items;
  if (items.points_into_swapped_frames(item)) return EFAULT;
  if (channel->closed) return EPIPE;
  if (ThreadImp* waiter = first_waiting_to(THREAD_CHANNEL_RECEIVE, channel)) {
    items.copy(item_of(waiter, items.item_size()), item);
    wake_first(scheduler, channel->waiters, 0);
    return 0;
  }
  if (items.full()) return kMustWait;
  items.push(item);
  return 0;
}

[[gnu::always_inline]] inline int try_receive(Scheduler& scheduler, Thread_Channel* channel,
                                              void* item) {
  ItemRing& items = channel->items;
  if (ThreadImp* waiter = first_waiting_to(THREAD_CHANNEL_SEND, channel)) {
    pop_and_push(items, item, item_of(waiter, items.item_size()));
    wake_first(scheduler, channel->waiters, 0);
    return 0;
  }
  if (items.empty()) return channel->closed ? EPIPE : kMustWait;
  items.pop(item);
  return 0;
}

[[gnu::always_inline]] inline int try_case(const Thread_Channel_Case& request) {
  Scheduler& scheduler = *this_scheduler;
  return request.operation == THREAD_CHANNEL_SEND
             ? try_send(scheduler, request.channel, request.item)
             : try_receive(scheduler, request.channel, request.item);
}

[[gnu::always_inline]] inline int arm_case(const Thread_Channel_Case& request,
                                           Selection::Branch& branch) {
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

}  // namespace threadimp::internal

#endif  // THREADIMP_SYNC_CHANNEL_H_
