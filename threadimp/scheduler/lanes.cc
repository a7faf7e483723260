#include "threadimp/scheduler/lanes.h"

#include <sys/resource.h>

#include <algorithm>
#include <new>
#include <utility>

#include "gthread/arch/arch.h"
#include "gthread/tools/stack.h"
#include "undertaker/stack_pool.h"

namespace threadimp::internal {
namespace {

using gthread::arch::page_bytes;
using gthread::internal::Placement;
using gthread::internal::round_up;
using sched::Deadline;

constexpr size_t kGuardBytes = undertaker::StackPool::kGuardBytes;
constexpr size_t kUsualStackBytes = 8 << 20;
constexpr size_t kLargestStackBytes = 256 << 20;

// Below 2 GiB the lanes share so much, though each gets at least the second figure.
constexpr size_t kLowBytes = 128 << 20;
constexpr size_t kLeastLowStackBytes = 256 << 10;

// What stays resident below a lane's live frames, so that ordinary calls never fault again.
constexpr size_t kKeptBytes = 32 << 10;

// Growth shows in the count of page faults. Reading that is a system call, so it is not done at
// every pause; but faults are slow, so little can have grown since the last look.
constexpr Deadline kLookInterval = 250'000;
constexpr size_t kGrowthBytes = 256 << 10;

// A program that keeps going deep must not spend its time on getting the pages again.
constexpr Deadline kTrimInterval = 100'000'000;

// An odd number of pages, and tops that are staggered, so that lanes do not compete for the same
// few sets of the processor's caches.
size_t mapped_bytes(size_t stack_bytes) {
  return (((kGuardBytes + stack_bytes) / page_bytes() + 1) | 1) * page_bytes();
}

size_t stagger(size_t index) { return index * 5 % 64 * gthread::arch::kCacheLineBytes; }

int64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

}  // namespace

size_t room_below(const char* origin, size_t most) {
  const auto [low, high] = gthread::internal::kernel_thread_stack();
  const size_t room = low < origin && origin < high ? origin - low : kUsualStackBytes;
  return round_up(std::min(room, most), page_bytes());
}

Lanes::~Lanes() {
  for (const Lane& lane : lanes_) {
    gthread::internal::unmap_pages(lane.low - kGuardBytes, mapped_bytes(stack_bytes_));
  }
}

bool Lanes::map(size_t count, const GThread_CB_Template& main, const GThread_Swapper& master_stack,
                Placement placement) {
  try {
    lanes_.reserve(count);
  } catch (const std::bad_alloc&) {
    return false;
  }
  stack_bytes_ = room_below(main.StackOrigin, placement == Placement::kBelow2GiB
                                                  ? std::max(kLowBytes / count, kLeastLowStackBytes)
                                                  : kLargestStackBytes);
  const size_t bytes = mapped_bytes(stack_bytes_);
  for (size_t index = 0; index < count; ++index) {
    char* start = gthread::internal::map_stack(bytes, kGuardBytes, placement);
    if (start == nullptr) return false;
    vacant_ = &lanes_.emplace_back(Lane{.swapper = master_stack,
                                        .low = start + kGuardBytes,
                                        .origin = start + bytes - stagger(index),
                                        .next_vacant = vacant_});
    gthread::tools::describe_shared_stack({vacant_->low, vacant_->origin});
  }
  faults_at_trim_ = page_faults();
  are_open_ = true;
  return true;
}

// Threads that start together get different lanes, and a lane that is busy is passed over once.
Lane& Lanes::choose() {
  if (vacant_ != nullptr) return *std::exchange(vacant_, vacant_->next_vacant);
  while (true) {
    Lane& lane = lanes_[hand_];
    if (++hand_ == lanes_.size()) hand_ = 0;
    if (!std::exchange(lane.is_busy, false)) return lane;
  }
}

Lane& Lanes::bind(ThreadImp* thread) {
  Lane& lane = choose();
  ++lane.threads;
  thread->cb.GThread_Private.Reserved = (&lane - lanes_.data() + 1) * kLaneUnit;
  // It has no frames yet: its arguments are in its registers.
  thread->cb.StackOrigin = thread->cb.StackStart = lane.origin;
  return lane;
}

Deadline Lanes::trim_if_due(const ThreadImp* running) {
  const Deadline now = sched::monotonic_now();
  if (!may_have_grown_ && now >= next_look_) {
    next_look_ = now + kLookInterval;
    // In the child of a fork the count starts again, and this wraps round.
    const auto faults = static_cast<size_t>(page_faults() - faults_at_trim_);
    // A trim makes a system call for each lane, so it waits for at least as many faults.
    may_have_grown_ = faults >= std::max(kGrowthBytes / page_bytes(), lanes_.size());
  }
  if (!may_have_grown_) return sched::kForever;
  if (now < next_trim_) return next_trim_;
  for (const Lane& lane : lanes_) discard_unused_pages(lane, running);
  may_have_grown_ = false;
  faults_at_trim_ = page_faults();
  next_trim_ = now + kTrimInterval;
  return sched::kForever;
}

void Lanes::discard_unused_pages(const Lane& lane, const ThreadImp* running) const {
  const char* tip = lane.origin;
  if (of(running) == &lane) {
    tip = gthread::arch::stack_pointer();
  } else if (lane.swapper.Occupant != nullptr) {
    tip = lane.swapper.Occupant->StackStart;
  }
  // A thread that has gone to a stack of its own making may have frames anywhere in its lane.
  if (tip < lane.low + kKeptBytes || tip > lane.origin) return;
  gthread::internal::discard_pages(lane.low,
                                   (tip - kKeptBytes - lane.low) / page_bytes() * page_bytes());
}

}  // namespace threadimp::internal
