#include "threadimp/scheduler/thread_data.h"

#include <threadimp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {
namespace {

using undertaker::BlockPool;
using Destructor = void (*)(void*);

// Those above THREAD_KEYS_MAX are for the library alone.
constexpr Thread_Key kAllKeys = THREAD_KEYS_MAX + 32;

constinit std::atomic<Thread_Key> key_count = 0;
constinit std::array<std::atomic<Destructor>, kAllKeys> destructors{};

int create_key_below(Thread_Key limit, Thread_Key* key, Destructor destructor) {
  Thread_Key next = key_count.load();
  do {
    if (next >= limit) return EAGAIN;
  } while (!key_count.compare_exchange_weak(next, next + 1));
  destructors[next].store(destructor, std::memory_order_release);
  *key = next;
  return 0;
}

// From the pool and not from malloc, so that it goes back to the system with the threads.
template <typename T>
T* allocate(Scheduler& scheduler, size_t count) {
  return reinterpret_cast<T*>(
      scheduler.undertaker.blocks().allocate(BlockPool::capacity_for(count * sizeof(T))));
}

template <typename T>
void release(Scheduler& scheduler, T* items, size_t count) {
  scheduler.undertaker.blocks().release(static_cast<void*>(items),
                                        BlockPool::capacity_for(count * sizeof(T)));
}

void release_name(Scheduler& scheduler, char* name) {
  if (name != nullptr) release(scheduler, name, std::strlen(name) + 1);
}

void*& value_slot(ThreadData& data, Thread_Key key) {
  return key < ThreadData::kInlineKeys ? data.values[key]
                                       : data.more_values[key - ThreadData::kInlineKeys];
}

void release_more_values(Scheduler& scheduler, ThreadData& data) {
  if (data.more_values != nullptr) release(scheduler, data.more_values - 1, data.more_count() + 1);
}

bool make_slot(Scheduler& scheduler, ThreadData& data, Thread_Key key) {
  if (key < ThreadData::kInlineKeys + data.more_count()) return true;
  const uintptr_t count = std::bit_ceil(key - ThreadData::kInlineKeys + 2) - 1;
  auto* values = allocate<void*>(scheduler, count + 1);
  if (values == nullptr) return false;
  *values++ = reinterpret_cast<void*>(count);
  std::fill(std::copy_n(data.more_values, data.more_count(), values), values + count, nullptr);
  release_more_values(scheduler, data);
  data.more_values = values;
  return true;
}

}  // namespace

ThreadData* ensure_data(Scheduler& scheduler, ThreadImp* thread) {
  if (!thread->extras.has_data()) {
    auto* block = allocate<ThreadData>(scheduler, 1);
    if (block == nullptr) return nullptr;
    thread->extras.set_data(new (block) ThreadData);
  }
  return &thread->extras.data();
}

int set_name(Scheduler& scheduler, ThreadImp* thread, const char* name) {
  const size_t length = name == nullptr ? 0 : strnlen(name, THREAD_NAME_MAX + 1);
  if (length > THREAD_NAME_MAX) return ENAMETOOLONG;
  ThreadData* data = ensure_data(scheduler, thread);
  if (data == nullptr) return ENOMEM;
  char* copy = nullptr;
  if (length > 0) {
    copy = allocate<char>(scheduler, length + 1);
    if (copy == nullptr) return ENOMEM;
    std::memcpy(copy, name, length + 1);
  }
  release_name(scheduler, std::exchange(data->name, copy));
  return 0;
}

bool destroy_values(ThreadImp* thread) {
  ThreadData& data = thread->extras.data();
  bool destroyed = false;
  for (Thread_Key key = 0; key < ThreadData::kInlineKeys + data.more_count(); ++key) {
    if (value_slot(data, key) == nullptr) continue;
    const Destructor destructor = destructors[key].load(std::memory_order_acquire);
    if (destructor == nullptr) continue;
    destructor(std::exchange(value_slot(data, key), nullptr));
    destroyed = true;
  }
  return destroyed;
}

void release_data(Scheduler& scheduler, ThreadImp* thread) {
  ThreadData* data = &std::exchange(thread->extras, {}).data();
  release_name(scheduler, data->name);
  release_more_values(scheduler, *data);
  release(scheduler, data, 1);
}

}  // namespace threadimp::internal

namespace internal = threadimp::internal;

int threadimp::sched::set_data(ThreadImp* thread, Thread_Key key, void* value) {
  internal::Scheduler& scheduler = internal::scheduler("Thread_Data_Set");
  if (key >= internal::key_count.load(std::memory_order_relaxed)) return EINVAL;
  internal::ThreadData* data = internal::ensure_data(scheduler, thread);
  if (data == nullptr || !internal::make_slot(scheduler, *data, key)) return ENOMEM;
  internal::value_slot(*data, key) = value;
  return 0;
}

int threadimp::sched::create_key(Thread_Key* key, void (*destructor)(void*)) {
  return internal::create_key_below(internal::kAllKeys, key, destructor);
}

int Thread_Key_Create(Thread_Key* key, void (*destructor)(void*)) {
  return key == nullptr ? EINVAL : internal::create_key_below(THREAD_KEYS_MAX, key, destructor);
}

void* Thread_Data_Get(Thread_Key key) {
  return internal::data_of(internal::scheduler(__func__).current, key);
}

int Thread_Data_Set(Thread_Key key, void* value) {
  return threadimp::sched::set_data(internal::scheduler(__func__).current, key, value);
}

const char* Thread_Name(const ThreadImp* thread) {
  return internal::name_of(internal::handle_or_caller(thread, __func__));
}

int Thread_Set_Name(ThreadImp* thread, const char* name) {
  return internal::set_name(internal::scheduler(__func__),
                            internal::handle_or_caller(thread, __func__), name);
}
