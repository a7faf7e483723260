// The LWPs' records and descriptors, and the alerts that other kernel threads leave in them.

#ifndef THREADIMP_PERSONALITY_LWP_TABLE_H_
#define THREADIMP_PERSONALITY_LWP_TABLE_H_

#include <exec/types.h>
#include <threadimp.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>

#include "gthread/arch/fork/fork.h"

namespace threadimp::lwp {

struct Lwp {
  APTR this_lwp = nullptr;  // First, where a switch finds it.
  ThreadImp* thread = nullptr;

  // The record's number, and above it a count of its uses, so that an old one is never mistaken.
  std::atomic<uintptr_t> descriptor = 0;
  bool alerted = false;
  bool waiting = false;
  Lwp* next_free = nullptr;
  gthread::arch::CallerState start{};

  // Under the table's lock.
  APTR posted = nullptr;
  Lwp* next_posted = nullptr;
};

inline APTR descriptor_of(const Lwp& lwp) {
  return reinterpret_cast<APTR>(lwp.descriptor.load(std::memory_order_relaxed));
}

// All but `post` is for the kernel thread that owns the LWPs.
class Table {
 public:
  // Null if out of memory.
  Lwp* allocate();
  void release(Lwp& lwp);

  // Null if the LWP has ended, or never was.
  Lwp* find(APTR descriptor) {
    const size_t index = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(descriptor)) - 1U;
    if (index >= records_.size()) return nullptr;
    Lwp& lwp = records_[index];
    return descriptor_of(lwp) == descriptor ? &lwp : nullptr;
  }

  // Leaves an alert. True if the LWP is alive and will get it before the present RunLWP returns.
  bool post(APTR descriptor);

  // The descriptor of the oldest alert left, or null.
  APTR take_posted();

  // Brackets RunLWP. It cannot end while an alert is left.
  void begin_run();
  bool try_end_run();

 private:
  Lwp* free_ = nullptr;

  std::mutex mutex_;
  std::deque<Lwp> records_;  // Grows under the lock.
  Lwp* first_posted_ = nullptr;
  Lwp* last_posted_ = nullptr;
  bool running_ = false;
};

}  // namespace threadimp::lwp

#endif  // THREADIMP_PERSONALITY_LWP_TABLE_H_
