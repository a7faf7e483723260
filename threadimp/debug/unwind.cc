#include "threadimp/debug/unwind.h"

#include <libunwind.h>

#include <algorithm>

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

// A stack that is in use, from the registers that a local cursor reads out of a context.
class LiveStack final : public gthread::unwinder::Stack {
 public:
  bool begin(unw_cursor_t& cursor, unw_context_t& context) {
    gthread::unwinder::local_space();
    return unw_init_local(&registers_, &context) == 0 && Stack::begin(cursor);
  }

 private:
  bool read_register(unw_regnum_t number, uintptr_t& value) override {
    return unw_get_reg(&registers_, number, &value) == 0;
  }

  unw_cursor_t registers_;
};

}  // namespace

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
  } else if (unw_cursor_t cursor; begin(cursor)) {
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
  LiveStack stack;
  if (room.empty() || unw_getcontext(&context) != 0 || !stack.begin(cursor, context)) return {};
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
  LiveStack stack;
  return stack.begin(cursor, *registers) ? collect(cursor, room) : Frames{};
}

}  // namespace threadimp::debug
