#include "threadimp/debug/overflow.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <span>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/memory/pages.h"
#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/label.h"
#include "threadimp/debug/locals.h"
#include "threadimp/scheduler/scheduler.h"
#include "undertaker/stack_pool.h"

namespace threadimp::debug {

struct MasterStack {
  intptr_t low = 0;  // 0 if the program has moved to a stack of its own.
  intptr_t high = 0;
  size_t bytes = 0;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local MasterStack master_stack;

namespace {

using internal::Scheduler;

constexpr intptr_t kGuardBytes = undertaker::StackPool::kGuardBytes;

constexpr const char* kMasterStack = "the master stack";

// How far past its stack's end one frame may have put the stack pointer.
constexpr intptr_t kLargestFrame = 64 << 20;

// Signed, so that a null pointer is below everything.
intptr_t number(const void* address) { return reinterpret_cast<intptr_t>(address); }

bool is_mapped(intptr_t address) {
  const int saved_errno = errno;
  unsigned char resident = 0;
  const int result =
      mincore(reinterpret_cast<void*>(address & -gthread::arch::page_bytes()), 1, &resident);
  errno = saved_errno;
  return result == 0;
}

struct Fault {
  Fault(const siginfo_t& info, const ucontext_t& context)
      : address(number(info.si_addr)), tip(number(gthread::arch::stack_pointer_of(context))) {
    // This is all that the kernel says when it has no room for the frame of another signal.
    if (info.si_code == SI_KERNEL) {
      const auto frame = std::max(getauxval(AT_MINSIGSTKSZ), gthread::arch::kSmallestPageBytes);
      const auto needed = static_cast<intptr_t>(frame + gthread::arch::kRedZoneBytes);
      address = tip -= needed;
      // It says the same of a wild pointer, which code on any stack further down may have used.
      reach = needed + static_cast<intptr_t>(gthread::arch::kSmallestPageBytes);
    }
  }

  [[nodiscard]] bool is_in_frames() const {
    return address >= tip - static_cast<intptr_t>(gthread::arch::kRedZoneBytes);
  }
  [[nodiscard]] bool is_at_tip() const { return is_in_frames() && address < tip + kGuardBytes; }

  // Whether it was an access to a frame that reaches up to `most` bytes below `low`.
  [[nodiscard]] bool is_past(intptr_t low, intptr_t most) const {
    return is_in_frames() && address < low && tip >= low - std::min(most, reach) &&
           (is_at_tip() || address >= low - kGuardBytes || !is_mapped(tip));
  }

  intptr_t address;
  intptr_t tip;
  intptr_t reach = kLargestFrame;
};

// Empty for the master, and for a thread that shares its stack or has been copied out of a lane.
std::span<char> own_stack_of(const ThreadImp* thread) {
  const GThread_CB_Template* cb = &thread->cb;
  if (const internal::Lane* lane = internal::this_scheduler->lanes.of(thread)) {
    return {lane->low, lane->swapper.Occupant == cb ? lane->origin : lane->low};
  }
  if (!GTHREAD_STATIC(cb)) return checked_stack_of(thread);
  return {gthread::internal::static_limit(cb), cb->StackOrigin};
}

std::optional<Overflow> of_own_stack(const Fault& fault, const ThreadImp* thread, intptr_t most) {
  const std::span stack = own_stack_of(thread);
  if (stack.empty() || !fault.is_past(number(stack.data()), most)) return std::nullopt;
  if (GTHREAD_STATIC(&thread->cb)) return Overflow{thread, stack.size(), "its stack"};
  if (internal::lane_number(thread) != 0) return Overflow{thread, stack.size(), "its lane"};
  return Overflow{thread, master_stack.bytes != 0 ? master_stack.bytes : stack.size(),
                  kMasterStack};
}

// On the way into a switch, the scheduler already counts the next thread as the running one.
std::optional<Overflow> of_any_thread(const Fault& fault, const Scheduler& scheduler) {
  const GThread_CB_Template* main = &scheduler.master->cb;
  for (GThread_CB cb = main->ThreadNext; cb != main && gthread::internal::is_valid(cb);
       cb = cb->ThreadNext) {
    if (auto overflow = of_own_stack(fault, internal::thread_of(cb), kGuardBytes)) return overflow;
  }
  return std::nullopt;
}

std::optional<Overflow> of_master_stack(const Fault& fault, int code, const Scheduler& scheduler) {
  const ThreadImp* thread = scheduler.current;
  if ((scheduler.slow_reasons & internal::kOnMasterStack) == 0) {
    GThread_CB occupant = scheduler.swapper.Occupant;
    thread = occupant != nullptr ? internal::thread_of(occupant) : scheduler.master;
  }
  const auto [low, high, bytes] = master_stack;
  if (low != 0 && fault.is_past(low, kLargestFrame)) return Overflow{thread, bytes, kMasterStack};

  // The stack has ended where we did not know that it would: its limit has changed, or was unknown.
  const bool has_ended = low != 0 ? code == SEGV_MAPERR && fault.tip >= low
                                  : code != SI_KERNEL && fault.tip >= high - INT32_MAX;
  if (!has_ended || !fault.is_at_tip() || fault.address >= high) return std::nullopt;
  return Overflow{thread, static_cast<size_t>(high - fault.address), kMasterStack};
}

}  // namespace

void note_master_stack() {
  const auto [low, high] = gthread::internal::kernel_thread_stack();
  char* tip = gthread::arch::stack_pointer();
  if (tip < low || tip >= high) {
    master_stack = {.high = number(tip)};
    return;
  }
  master_stack = {number(low), number(high), static_cast<size_t>(high - low)};
  // The figure that users know also covers the arguments and the environment.
  rlimit limit{};
  if (gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0 &&
      limit.rlim_cur - master_stack.bytes < master_stack.bytes) {
    master_stack.bytes = limit.rlim_cur;
  }
}

std::optional<Overflow> find_overflow(const siginfo_t& info, const ucontext_t& context) {
  const Scheduler* scheduler = internal::this_scheduler;
  if (scheduler == nullptr || scheduler->master == nullptr) return std::nullopt;
  const Fault fault(info, context);
  std::optional<Overflow> overflow;
  // A program that takes faults on purpose must not pay for a search of every thread.
  if (fault.is_at_tip()) overflow = of_any_thread(fault, *scheduler);
  if (!overflow) overflow = of_own_stack(fault, scheduler->current, kLargestFrame);
  const std::span own = own_stack_of(scheduler->current);
  const bool is_on_own = static_cast<size_t>(fault.tip - number(own.data())) < own.size();
  return overflow || is_on_own ? overflow : of_master_stack(fault, info.si_code, *scheduler);
}

void report(const Overflow& overflow, const ucontext_t& context) {
  gthread::internal::warn("stack overflow", "%s has used up %s of %zu bytes",
                          Label(*internal::this_scheduler, overflow.thread).c_str(), overflow.stack,
                          overflow.stack_bytes);
  write_backtrace(STDERR_FILENO, context);
}

}  // namespace threadimp::debug
