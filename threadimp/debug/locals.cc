#include "threadimp/debug/locals.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

#include "gthread/arch/arch.h"
#include "gthread/memory/leaks.h"
#include "gthread/tools/watch.h"
#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/label.h"
#include "undertaker/stack_pool.h"

namespace threadimp::debug {

using gthread::internal::Placement;
using gthread::internal::warn;
using internal::Scheduler;
using internal::thread_of;

constexpr const char* kCheck = "GTHREAD_CHECK=locals";
constexpr size_t kGuardBytes = undertaker::StackPool::kGuardBytes;
constexpr size_t kLargestStackBytes = 256 << 20;
constexpr size_t kLargestLowStackBytes = 64 << 20;  // Several must fit below 2 GiB.
constexpr int kMapFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// One scheduler's addresses: a row of slots, each a guard and a stack. Threads take them in turn,
// and when they have all been taken, share them as they would the master stack.
struct Arena {
  [[nodiscard]] size_t slot_bytes() const { return kGuardBytes + stack_bytes; }
  [[nodiscard]] size_t bytes() const { return slots * slot_bytes(); }
  [[nodiscard]] size_t offset_of(const char* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start);
  }

  std::atomic<Scheduler*> scheduler = nullptr;  // Null once the addresses have been given back.
  char* start = nullptr;
  size_t stack_bytes = 0;
  size_t slots = 0;
  size_t next_slot = 0;
  Arena* older = nullptr;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Arena* this_arena = nullptr;

namespace {

// Never unlinked, since a fault on any kernel thread may be walking the list.
constinit std::atomic<Arena*> newest_arena = nullptr;

bool reserve(Arena& arena, Placement placement) {
  const bool low = placement == Placement::kBelow2GiB;
  const size_t wanted = low ? size_t{256} << 20 : size_t{512} << 30;
  // Valgrind, or a limit on the address space, may allow far less.
  for (arena.slots = wanted / arena.slot_bytes(); arena.slots >= 2; arena.slots /= 8) {
    arena.start = map_anonymous(arena.bytes(), PROT_NONE, MAP_NORESERVE, placement);
    if (arena.start != nullptr) return true;
  }
  return false;
}

// A new mapping, unlike mprotect, drops the old pages and merges with its neighbours.
void remap(std::span<char> stack, int protection) {
  if (mmap(stack.data(), stack.size(), protection, kMapFlags | MAP_FIXED, -1, 0) == MAP_FAILED) {
    internal::fault(kCheck, "cannot map a thread's stack: %s", std::strerror(errno));
  }
}

// At once, where the switch would wait until the place is needed.
void swap_out(Scheduler& scheduler, ThreadImp* thread) {
  GThread_CB cb = &thread->cb;
  if (!internal::has_ended(thread)) {
    if (undertaker::BlockPool::capacity_for(cb->StackUsed) != static_cast<size_t>(cb->StackSize)) {
      scheduler.undertaker.fit_swap_area(cb);
    }
    GTH_STACK_SAVE_(cb);
    scheduler.swapper.BytesCopied += cb->StackUsed;
  }
  scheduler.swapper.Occupant = nullptr;
  const std::span stack = checked_stack_of(thread);
  gthread::tools::leaks::remove_root(stack.data());
  remap(stack, PROT_NONE);
}

void make_room(Arena& arena, ThreadImp* thread) {
  // It has yet to start, so it has no frames that would have to move.
  if (checked_stack_of(thread).empty()) {
    const size_t slot = arena.next_slot++ % arena.slots;
    thread->cb.StackOrigin = thread->cb.StackStart =
        arena.start + ((slot + 1) * arena.slot_bytes());
  }
  const std::span stack = checked_stack_of(thread);
  remap(stack, PROT_READ | PROT_WRITE);
  madvise(stack.data(), stack.size(), MADV_NOHUGEPAGE);
  gthread::tools::leaks::add_root(stack.data(), stack);
}

void in_transit(GThread_CB from, GThread_CB to) {
  if (internal::is_swapped(thread_of(from))) swap_out(*this_arena->scheduler, thread_of(from));
  if (internal::is_swapped(thread_of(to))) make_room(*this_arena, thread_of(to));
}

// Of threads that share the slot, one whose frames hold the address.
const ThreadImp* owner_of(const Arena& arena, const Scheduler& scheduler, const char* address) {
  const size_t slot = arena.offset_of(address) / arena.slot_bytes();
  const char* origin = arena.start + ((slot + 1) * arena.slot_bytes());
  const ThreadImp* owner = nullptr;
  const GThread_CB_Template* main = &scheduler.master->cb;
  for (GThread_CB cb = main->ThreadNext; cb != main && gthread::internal::is_valid(cb);
       cb = cb->ThreadNext) {
    if (cb->StackOrigin != origin || internal::has_ended(thread_of(cb))) continue;
    owner = thread_of(cb);
    if (address >= cb->StackStart) break;
  }
  return owner;
}

// What a kernel thread needs to start the check later.
struct Setting {
  Placement placement;
  bool is_fixed;  // By GTHREAD_CHECK.
  bool is_on;
};

constinit thread_local Setting setting{};

bool make_arena(Scheduler& scheduler) {
  auto* arena = new (std::nothrow) Arena;
  if (arena == nullptr) return false;
  arena->stack_bytes = internal::room_below(
      scheduler.master->cb.StackOrigin,
      setting.placement == Placement::kBelow2GiB ? kLargestLowStackBytes : kLargestStackBytes);
  if (!reserve(*arena, setting.placement)) {
    delete arena;
    return false;
  }
  arena->scheduler = &scheduler;
  arena->older = newest_arena;
  while (!newest_arena.compare_exchange_weak(arena->older, arena)) {
  }
  this_arena = arena;
  return true;
}

// Once made, the arena stays: a pointer into it may outlive the check.
bool turn_checks(Scheduler& scheduler, bool on) {
  if (on && this_arena == nullptr && !make_arena(scheduler)) return false;
  gthread::tools::watch_with(on ? in_transit : nullptr);
  scheduler.lanes.set_open(!on);
  setting.is_on = on;
  return true;
}

bool has_swapped_thread(const Scheduler& scheduler) {
  const GThread_CB_Template* main = &scheduler.master->cb;
  for (GThread_CB cb = main->ThreadNext; cb != main; cb = cb->ThreadNext) {
    if (internal::is_swapped(thread_of(cb)) && !internal::has_ended(thread_of(cb))) return true;
  }
  return false;
}

}  // namespace

bool start_checks(Scheduler& scheduler, Placement placement) {
  const char* variable = std::getenv("GTHREAD_CHECK");
  const std::string_view value = variable != nullptr ? variable : "";
  if (!value.empty() && value != "locals" && value != "off") {
    internal::fault("GTHREAD_CHECK",
                    "unknown value \"%.100s\"; use locals or off, or leave it empty", variable);
  }
  setting = {.placement = placement, .is_fixed = !value.empty(), .is_on = false};
  return value != "locals" || turn_checks(scheduler, true);
}

void want_checks(Scheduler& scheduler, bool wanted) {
  if (setting.is_fixed || setting.is_on == wanted || has_swapped_thread(scheduler)) return;
  if (!turn_checks(scheduler, wanted)) {
    warn(kCheck, "there is no address space for the check, so it stays off");
    setting.is_fixed = true;
  }
}

void stop_checks() {
  Arena* arena = std::exchange(this_arena, nullptr);
  if (arena == nullptr) return;
  gthread::tools::watch_with(nullptr);
  arena->scheduler = nullptr;
  munmap(arena->start, arena->bytes());
}

std::span<char> checked_stack_of(const ThreadImp* thread) {
  const Arena* arena = this_arena;
  char* origin = thread->cb.StackOrigin;
  if (arena == nullptr || arena->offset_of(origin - 1) >= arena->bytes()) return {};
  return {origin - arena->stack_bytes, origin};
}

std::optional<StrayAccess> find_stray_access(const char* address) {
  for (const Arena* arena = newest_arena; arena != nullptr; arena = arena->older) {
    Scheduler* scheduler = arena->scheduler;
    const size_t offset = arena->offset_of(address);
    if (scheduler != nullptr && offset < arena->bytes() &&
        offset % arena->slot_bytes() >= kGuardBytes) {
      return StrayAccess{address, scheduler, owner_of(*arena, *scheduler, address)};
    }
  }
  return std::nullopt;
}

void report(const StrayAccess& access, const ucontext_t& context) {
  const auto [address, scheduler, owner] = access;
  const bool is_ours = scheduler == internal::this_scheduler;
  const Label running(*scheduler, scheduler->current);
  warn(kCheck, "%s touched %p, a local of a swapped thread that %s",
       is_ours ? running.c_str() : "another kernel thread", static_cast<const void*>(address),
       owner != nullptr ? "is not running" : "has ended");
  write_backtrace(STDERR_FILENO, context);
  if (owner == nullptr) return;
  warn(kCheck, "it belongs to %s", Label(*scheduler, owner).c_str());
  // Another kernel thread's scheduler runs on meanwhile, but there is little left to lose.
  internal::this_scheduler = scheduler;
  if (owner != scheduler->current) write_backtrace(STDERR_FILENO, owner);
}

}  // namespace threadimp::debug
