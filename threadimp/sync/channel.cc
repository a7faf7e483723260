#include "threadimp/sync/channel.h"

#include <threadimp.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/selection.h"
#include "threadimp/scheduler/wait.h"
#include "threadimp/sync/item_ring.h"
#include "threadimp/sync/object.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::is_small;
using internal::item_of;
using internal::kMustWait;
using internal::Scheduler;
using internal::Selection;
using internal::State;
using internal::WaitData;
using sched::Expiry;

namespace {

// A wait for one large item. A thread that is killed meanwhile leaves nothing behind.
class LargeWait final : public internal::Cleanup {
 public:
  static int run(const Thread_Channel_Case& request, Expiry expiry) {
    ThreadImp* self = internal::this_scheduler->current;
    if (const int error = prepare(self)) return error;
    const std::unique_ptr<LargeWait> wait(new (std::nothrow) LargeWait);
    WaitData data;
    if (wait == nullptr || !internal::pack(request, data, wait->heap_item_)) return ENOMEM;
    const size_t size = request.channel->items.item_size();
    wait->attach(self);
    const int result = sched::park(&request.channel->waiters, State::kChannel, expiry, data);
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

[[gnu::noinline]] int wait_with_large_item(Thread_Channel* channel, int operation, void* item,
                                           Expiry expiry) {
  return LargeWait::run({channel, operation, item}, expiry);
}

[[gnu::noinline]] int wait_to_send(Thread_Channel* channel, const void* item, int64_t timeout) {
  const Expiry expiry = sched::Expiry::after(timeout);
  channel->awaited_operation = THREAD_CHANNEL_SEND;
  if (!is_small(channel->items.item_size())) {
    return wait_with_large_item(channel, THREAD_CHANNEL_SEND, const_cast<void*>(item), expiry);
  }
  Scheduler& scheduler = *internal::this_scheduler;
  WaitData& data = scheduler.current->wait_data;
  channel->items.copy(&data.small_item, item);
  return internal::park(scheduler, &channel->waiters, State::kChannel, expiry, data);
}

[[gnu::noinline]] int wait_to_receive(Thread_Channel* channel, void* item, int64_t timeout) {
  const Expiry expiry = sched::Expiry::after(timeout);
  const size_t size = channel->items.item_size();
  channel->awaited_operation = THREAD_CHANNEL_RECEIVE;
  if (!is_small(size)) {
    return wait_with_large_item(channel, THREAD_CHANNEL_RECEIVE, item, expiry);
  }
  const int result =
      internal::park(*internal::this_scheduler, &channel->waiters, State::kChannel, expiry);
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
