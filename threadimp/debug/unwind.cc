#include "threadimp/debug/unwind.h"

#include <libunwind.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "gthread/arch/arch.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {
namespace {

using gthread::arch::kSavedRegisters;
using gthread::unwinder::load;
using Place = ParkedStack::Place;

constexpr Place place_in_block(size_t offset) { return ~static_cast<Place>(offset); }

constexpr Place kResumeAddress = place_in_block(kSavedRegisters[0].offset);

// The cursor's own frame comes first, with its address as it stands.
Frames collect(gthread::unwinder::Stack& stack, unw_cursor_t& cursor, Frames room) {
  size_t depth = 0;
  for (bool more = true; more && depth < room.size(); more = stack.step(cursor)) {
    unw_word_t address = 0;
    // A call through a null pointer is a frame too.
    if (unw_get_reg(&cursor, UNW_REG_IP, &address) != 0 || (address == 0 && depth > 0)) break;
    room[depth] = depth == 0 ? address : address - 1;
    ++depth;
  }
  return room.first(depth);
}

// A stack that is in use, from the registers in a context.
class LiveStack final : public gthread::unwinder::Stack {
 public:
  explicit LiveStack(const ucontext_t& context) : context_(context) {}

 private:
  bool read_register(unw_regnum_t number, uintptr_t& value) override {
    return gthread::arch::read_register(context_, number, value);
  }

  const ucontext_t& context_;
};

// 0 if no function has unwind information for the address.
uintptr_t function_of(uintptr_t frame) {
  unw_proc_info_t function;
  const unw_addr_space_t space = gthread::unwinder::local_space();
  return unw_get_proc_info_by_ip(space, frame, &function, nullptr) == 0 ? function.start_ip : 0;
}

// The kernel does not show the frame pointer, without which most functions that keep one cannot be
// unwound. It points just below such a function's return address, so that is searched for.
class BlockedStack final : public gthread::unwinder::Stack {
 public:
  BlockedStack(uintptr_t instruction, uintptr_t stack_pointer)
      : instruction_(instruction), stack_pointer_(stack_pointer) {}

  Frames unwind(Frames room) {
    const Frames known = walk(room);
    if (!lacks_frame_pointer_ || known.empty()) return known;
    const uintptr_t function = function_of(known.back());
    const uintptr_t bottom = last_stack_pointer_;
    // Unused locals may hold old return addresses, so one from a call of this very function is
    // best.
    frame_pointer_ = search(bottom, [&](uintptr_t /*frame*/, uintptr_t return_address) {
      uintptr_t code = 0;
      return read_memory(return_address - sizeof code, code) &&
             gthread::arch::direct_call_target(return_address, code) == function;
    });
    if (frame_pointer_) return walk(room);
    frame_pointer_ = search(bottom, [&](uintptr_t frame, uintptr_t return_address) {
      if (function_of(return_address - 1) == 0) return false;
      frame_pointer_ = frame;
      const Frames frames = walk(room);
      return frames.size() > known.size() && std::ranges::all_of(frames, function_of);
    });
    return walk(room);
  }

 private:
  Frames walk(Frames room) {
    unw_cursor_t cursor;
    if (!begin(cursor)) return {};
    const Frames frames = collect(*this, cursor, room);
    unw_get_reg(&cursor, UNW_REG_SP, &last_stack_pointer_);
    return frames;
  }

  std::optional<uintptr_t> search(uintptr_t bottom, auto fits) {
    constexpr size_t kLargestFrame = 256 << 10;
    uintptr_t word = 0;
    for (uintptr_t frame = bottom; frame - bottom < kLargestFrame; frame += sizeof word) {
      if (!read_memory(frame + gthread::arch::kReturnAddressInFrame, word)) break;
      word = gthread::arch::without_signature(word);
      if (word >= gthread::arch::kSmallestPageBytes && fits(frame, word)) return frame;
    }
    return std::nullopt;
  }

  bool read_register(unw_regnum_t number, uintptr_t& value) override {
    if (number == gthread::arch::kFramePointer) {
      lacks_frame_pointer_ = !frame_pointer_;
      value = frame_pointer_.value_or(0);
      return !lacks_frame_pointer_;
    }
    value = number == gthread::arch::kInstructionPointer ? instruction_ : stack_pointer_;
    return number == gthread::arch::kInstructionPointer || number == UNW_REG_SP;
  }

  bool read_memory(uintptr_t address, uintptr_t& value) override {
    return read_foreign(reinterpret_cast<const void*>(address), &value, sizeof value);
  }

  uintptr_t instruction_;
  uintptr_t stack_pointer_;
  std::optional<uintptr_t> frame_pointer_;
  bool lacks_frame_pointer_ = false;
  unw_word_t last_stack_pointer_ = 0;  // Of the outermost frame that a walk has reached.
};

}  // namespace

bool read_foreign(const void* from, void* to, size_t size) {
  // Not libc's wrapper, through which a sanitizer would see a race.
  const iovec local{to, size};
  const iovec remote{const_cast<void*>(from), size};
  return std::cmp_equal(syscall(SYS_process_vm_readv, gettid(), &local, 1UL, &remote, 1UL, 0UL),
                        size);
}

Frames unwind_blocked(uintptr_t instruction, uintptr_t stack_pointer, Frames room) {
  return BlockedStack(instruction, stack_pointer).unwind(room);
}

ParkedStack::ParkedStack(const ThreadImp* thread)
    : thread_(thread),
      start_(reinterpret_cast<uintptr_t>(thread->cb.StackStart)),
      image_(start_),
      bytes_(thread->cb.StackUsed) {
  const internal::Scheduler& scheduler = *internal::this_scheduler;
  const GThread_CB_Template& cb = thread->cb;
  if (internal::is_swapped(thread) && scheduler.swapper_of(thread).Occupant != &cb) {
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
  } else if (unw_cursor_t cursor; begin(cursor)) {
    frames = collect(*this, cursor, room);
  }
  consulted_ = nullptr;
  return frames;
}

uintptr_t ParkedStack::fingerprint(Place place) {
  uintptr_t value = 0;
  read_place(place, value);
  return value - start_ <= bytes_ ? ~(value - start_) : gthread::arch::without_signature(value);
}

bool ParkedStack::read_place(Place place, uintptr_t& value) {
  // It must not grow: an exception cannot pass through libunwind.
  if (consulted_ != nullptr && consulted_->size() < consulted_->capacity()) {
    consulted_->push_back(place);
  }
  if (place >= 0 && image_ == start_) return Stack::read_memory(start_ + place, value);
  value = load(place >= 0 ? image_ + place : reinterpret_cast<uintptr_t>(&thread_->cb) + ~place);
  return true;
}

bool ParkedStack::read_register(unw_regnum_t number, uintptr_t& value) {
  const auto* saved =
      std::ranges::find(kSavedRegisters, number, &gthread::arch::SavedRegister::number);
  if (saved == kSavedRegisters.end()) return false;
  const Place place = place_in_block(saved->offset);
  read_place(place, value);
  // After a call that does not return, the next instruction is another function's.
  if (place == kResumeAddress) --value;
  return true;
}

// The thread's frames appear at the addresses where they belong.
bool ParkedStack::read_memory(uintptr_t address, uintptr_t& value) {
  const uintptr_t offset = address - start_;
  const bool in_frames =
      bytes_ != kUnknownBytes && offset < bytes_ && bytes_ - offset >= sizeof value;
  return in_frames ? read_place(static_cast<Place>(offset), value)
                   : Stack::read_memory(address, value);
}

Frames unwind_caller(const void* return_address, Frames room) {
  unw_context_t context;
  unw_cursor_t cursor;
  if (room.empty() || unw_getcontext(&context) != 0) return {};
  // It begins as a ucontext_t does, as far as the registers.
  LiveStack stack(reinterpret_cast<const ucontext_t&>(context));
  if (!stack.begin(cursor)) return {};
  for (unw_word_t address = 0; address != reinterpret_cast<uintptr_t>(return_address);) {
    if (!stack.step(cursor) || unw_get_reg(&cursor, UNW_REG_IP, &address) != 0) return {};
  }
  const Frames frames = collect(stack, cursor, room);
  --frames[0];
  return frames;
}

Frames unwind_interrupted(const ucontext_t& context, Frames room) {
  unw_cursor_t cursor;
  LiveStack stack(context);
  return stack.begin(cursor) ? collect(stack, cursor, room) : Frames{};
}

}  // namespace threadimp::debug
