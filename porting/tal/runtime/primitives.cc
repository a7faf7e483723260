// The calls of GTHREAD that need more than the primitive itself: TAL's memory is big-endian and
// aligned only to a word, and old TAL has a data stack that must follow each switch.

#include <gthread.h>
#include <kmem.h>
#include <tal/big_endian.h>
#include <tal/fixed.h>
#include <tal/segment.h>
#include <tal/storage.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "porting/tal/runtime/data_stack.h"

// Linked only with old TAL.
// NOLINTBEGIN(readability-redundant-declaration)
namespace tal {
[[gnu::weak]] void* save_data_stack(void* cb);
namespace internal {
[[gnu::weak]] void restore_data_stack(const void* context);
[[gnu::weak]] void forget_data_stack(const void* context);
}  // namespace internal
}  // namespace tal
// NOLINTEND(readability-redundant-declaration)

namespace {

using Number = tal::BigEndian<tal::Int32>;
using tal::internal::forget_data_stack;
using tal::internal::restore_data_stack;

// As gthread.tal has them.
static_assert(sizeof(GThread_CB_Template) == 72 + (4 * GTHREAD_CONTEXT_WORDS_));
static_assert(sizeof(GThread_Swapper) == 24);
static_assert(offsetof(GThread_CB_Template, GTh_Marker) == 16);

void put(Number* output, int32 value) {
  if (output != nullptr) *output = value;
}

short truth(bool holds) { return holds ? -1 : 0; }

}  // namespace

extern "C" {

// TAL's GTHREAD_VERSION is the marker as TAL reads it from a control block.
int16 tal_gthread_initialize(int32 version, GThread_CB main) {
  return GTHREAD_INITIALIZE_(tal::internal::reordered<int32>(version), main);
}

int16 tal_gthread_initiate(GThread_CB cb, GThread_CB main, char* start, int32 length, int16 options,
                           GTH_FUNC initial, const char* arguments, int32 argument_bytes,
                           GTH_FUNC final) {
  alignas(8) std::array<char, 256> native{};
  const int width = (options & GTS_ARG_64) != 0 ? 8 : 4;
  const int bytes = arguments == nullptr ? 0 : std::min<int>(argument_bytes, native.size());
  for (int at = 0; at + width <= bytes; at += width)
    std::reverse_copy(arguments + at, arguments + at + width, native.data() + at);

  // An area of whole words will do. The primitive gets the aligned part, or refuses an odd one.
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const int32 skipped = address % 2 == 0 ? static_cast<int32>(-address % 8) : 0;
  const int32 usable =
      length >= 0 && length % 2 == 0 ? std::max(length - skipped, 0) / 8 * 8 : length;
  const int16 error =
      GTHREAD_INITIATE_(cb, main, start + skipped, usable, options, initial,
                        arguments == nullptr ? nullptr : native.data(), argument_bytes, final);
  if (error != GT_OK) return error;
  if (GTHREAD_SWAPAREA_VALID(cb)) {
    std::memmove(start, start + skipped, cb->StackUsed);
    GTH_SET_ALLOCATION_(cb, start, length);
  }
  if (forget_data_stack != nullptr) forget_data_stack(cb);
  return GT_OK;
}

int16 tal_gthread_terminate(GThread_CB cb) {
  const int16 error = GTHREAD_TERMINATE_(cb);
  if (error == GT_OK && forget_data_stack != nullptr) forget_data_stack(cb);
  return error;
}

[[noreturn]] void tal_gthread_longjmp(GThread_CB cb, int32 value, GTH_FUNC callee) {
  if (restore_data_stack != nullptr) restore_data_stack(cb);
  GTHREAD_LONGJMP_(cb, value, callee);
}

int32 tal_gthread_switch(GThread_CB from, GThread_CB to, int32 value, GThread_Swapper* swapper) {
  if (restore_data_stack != nullptr) {
    tal::save_data_stack(from);
    restore_data_stack(to);
  }
  return GTHREAD_SWITCH_(from, to, value, swapper);
}

short tal_gthread_static(GThread_CB cb) { return truth(GTHREAD_STATIC(cb)); }

short tal_gthread_swaparea_valid(GThread_CB cb) { return truth(GTHREAD_SWAPAREA_VALID(cb)); }

void tal_gthread_swaparea_invalidate(GThread_CB cb) { GTHREAD_SWAPAREA_INVALIDATE(cb); }

void tal_gth_stack_used_detail(GThread_CB cb, Number* mem_used, Number* reg_used) {
  put(mem_used, GTH_STACK_USED_(cb));
  put(reg_used, 0);
}

void tal_gth_thread_usage(GThread_CB cb, Number* mem_alloc, Number* mem_used, Number* reg_alloc,
                          Number* reg_used) {
  int32 allocated = 0;
  int32 used = 0;
  GTH_THREAD_USAGE_(cb, &allocated, &used, nullptr, nullptr);
  put(mem_alloc, allocated);
  put(mem_used, used);
  put(reg_alloc, 0);
  put(reg_used, 0);
}

short tal_stack_allocate(Number* size, unsigned guard_size, Number* address, unsigned options) {
  constexpr short kNoParameter = 3;
  constexpr short kNoAddressSpace = 15;
  if (size == nullptr || address == nullptr) return kNoParameter;
  unsigned bytes = tal::Int32(*size).pattern();
  void* stack = nullptr;
  if (const short error = STACK_ALLOCATE_(&bytes, guard_size, &stack, options)) return error;
  if (reinterpret_cast<std::uintptr_t>(stack) > INT32_MAX) {
    STACK_DEALLOCATE_(stack);
    return kNoAddressSpace;
  }
  *size = bytes;
  *address = tal::address_of(stack);
  return 0;
}
}
