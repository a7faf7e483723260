#include "threadimp/debug/unwind.h"

#include <libunwind.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "gthread/arch/arch.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {
namespace {

using gthread::arch::kPageBytes;
using gthread::arch::kSavedRegisters;
using Place = ParkedStack::Place;

constexpr Place place_in_block(size_t offset) { return ~static_cast<Place>(offset); }

constexpr Place kResumeAddress = place_in_block(kSavedRegisters[0].offset);

// The cursor's own frame comes first, with its address as it stands.
Frames collect(unw_cursor_t& cursor, Frames room) {
  size_t depth = 0;
  for (bool more = true; more && depth < room.size(); more = unw_step(&cursor) > 0) {
    unw_word_t address = 0;
    // A call through a null pointer is a frame too.
    if (unw_get_reg(&cursor, UNW_REG_IP, &address) != 0 || (address == 0 && depth > 0)) break;
    room[depth] = depth == 0 ? address : address - 1;
    ++depth;
  }
  return room.first(depth);
}

// If the kernel refuses to say, the unwinder is trusted.
bool is_readable(uintptr_t address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{reinterpret_cast<void*>(address), 1};
  return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

[[gnu::no_sanitize_address]] uintptr_t load(uintptr_t address) {
  using Word [[gnu::may_alias, gnu::aligned(1)]] = uintptr_t;
  return *reinterpret_cast<const Word*>(address);
}

}  // namespace

// The process as libunwind sees it through one parked stack: its own code, but that thread's
// registers, and that thread's frames at the addresses where they belong.
struct ParkedStack::Accessors {
  static int memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write,
                    void* stack) {
    return write == 0 && static_cast<ParkedStack*>(stack)->read_address(address, *value)
               ? 0
               : -UNW_EINVAL;
  }

  static int saved_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value,
                            int write, void* stack) {
    const auto* saved =
        std::ranges::find(kSavedRegisters, number, &gthread::arch::SavedRegister::number);
    if (write != 0 || saved == kSavedRegisters.end()) return -UNW_EBADREG;
    const Place place = place_in_block(saved->offset);
    static_cast<ParkedStack*>(stack)->read_place(place, *value);
    // After a call that does not return, the next instruction is another function's.
    if (place == kResumeAddress) --*value;
    return 0;
  }

  // Null if out of memory.
  static unw_addr_space_t space() {
    static const unw_addr_space_t made = [] {
      unw_accessors_t accessors = *unw_get_accessors(unw_local_addr_space);
      accessors.access_mem = memory;
      accessors.access_reg = saved_register;
      accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
        return -UNW_ENOINFO;
      };
      unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
      if (space != nullptr) unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
      return space;
    }();
    return made;
  }
};

void ParkedStack::forget_code() {
  unw_flush_cache(unw_local_addr_space, 0, 0);
  if (unw_addr_space_t space = Accessors::space()) unw_flush_cache(space, 0, 0);
}

ParkedStack::ParkedStack(const ThreadImp* thread)
    : thread_(thread),
      start_(reinterpret_cast<uintptr_t>(thread->cb.StackStart)),
      image_(start_),
      bytes_(thread->cb.StackUsed) {
  const internal::Scheduler& scheduler = *internal::this_scheduler;
  const GThread_CB_Template& cb = thread->cb;
  if (internal::is_swapped(thread) && scheduler.swapper.Occupant != &cb) {
    image_ = reinterpret_cast<uintptr_t>(cb.SwapArea);
  } else if (thread == scheduler.master || cb.StackUsed < 0 ||
             (GTHREAD_STATIC(&cb) && cb.StackUsed > cb.StackSize)) {
    bytes_ = kUnknownBytes;
  }
}

Frames ParkedStack::unwind(Frames room, std::vector<Place>* consulted) {
  if (room.empty()) return room;
  consulted_ = consulted;
  uintptr_t resume_address = 0;
  read_place(kResumeAddress, resume_address);
  Frames frames;
  if (gthread::arch::is_first_resume_address(resume_address)) {
    read_place(place_in_block(gthread::arch::kInitialProcOffset), room[0]);
    frames = room.first(1);
  } else if (unw_cursor_t cursor; Accessors::space() != nullptr &&
                                  unw_init_remote(&cursor, Accessors::space(), this) == 0) {
    frames = collect(cursor, room);
  }
  consulted_ = nullptr;
  return frames;
}

uintptr_t ParkedStack::fingerprint(Place place) {
  uintptr_t value = 0;
  read_place(place, value);
  return value - start_ <= bytes_ ? ~(value - start_) : value;
}

bool ParkedStack::read_place(Place place, uintptr_t& value) {
  // It must not grow: an exception cannot pass through libunwind.
  if (consulted_ != nullptr && consulted_->size() < consulted_->capacity()) {
    consulted_->push_back(place);
  }
  if (place >= 0 && image_ == start_) return read_memory(start_ + place, value);
  value = load(place >= 0 ? image_ + place : reinterpret_cast<uintptr_t>(&thread_->cb) + ~place);
  return true;
}

bool ParkedStack::read_address(uintptr_t address, uintptr_t& value) {
  const uintptr_t offset = address - start_;
  const bool in_frames =
      bytes_ != kUnknownBytes && offset < bytes_ && bytes_ - offset >= sizeof value;
  return in_frames ? read_place(static_cast<Place>(offset), value) : read_memory(address, value);
}

// A damaged frame may lead anywhere, and must end the backtrace, not the process.
bool ParkedStack::read_memory(uintptr_t address, uintptr_t& value) {
  for (const uintptr_t byte : {address, address + sizeof value - 1}) {
    const uintptr_t page = byte / kPageBytes;
    uintptr_t& known = readable_pages_[page % readable_pages_.size()];
    if (page == 0 || (known != page && !is_readable(byte))) return false;
    known = page;
  }
  value = load(address);
  return true;
}

Frames unwind_caller(const void* return_address, Frames room) {
  unw_context_t context;
  unw_cursor_t cursor;
  if (room.empty() || unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0) {
    return {};
  }
  for (unw_word_t address = 0; address != reinterpret_cast<uintptr_t>(return_address);) {
    if (unw_step(&cursor) <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &address) != 0) return {};
  }
  const Frames frames = collect(cursor, room);
  --frames[0];
  return frames;
}

Frames unwind_interrupted(const ucontext_t& context, Frames room) {
  unw_cursor_t cursor;
  auto* registers = reinterpret_cast<unw_context_t*>(const_cast<ucontext_t*>(&context));
  if (unw_init_local2(&cursor, registers, UNW_INIT_SIGNAL_FRAME) != 0) return {};
  return collect(cursor, room);
}

}  // namespace threadimp::debug
