#include "porting/tal/runtime/data_stack.h"

#include <tal/segment.h>

#include <algorithm>
#include <map>
#include <new>
#include <string>
#include <unordered_map>
#include <vector>

#include "porting/guardian/data_segment.h"
#include "threadimp/scheduler/interface.h"

namespace tal {

alignas(kSegmentBytes) String data_segment[kSegmentBytes];

namespace internal {

constinit std::size_t data_stack_top = 0;

namespace {

namespace sched = threadimp::sched;

constexpr const char* kName = "TAL's data segment";
constexpr std::size_t kLimit = kSegmentBytes / 2;
constexpr std::size_t kScratchBytes = 1100;  // The longest startup message.

struct Saved {
  std::size_t top;
  std::vector<String> above_origin;
};

std::size_t origin = 0;  // Until the first switch.
const void* running = nullptr;

// Never destroyed: threads may run until the very end.
std::unordered_map<const void*, Saved>& saved() {
  static auto* const all = new std::unordered_map<const void*, Saved>;
  return *all;
}

void switch_to(ThreadImp* next) {
  save_data_stack(const_cast<void*>(running));
  restore_data_stack(next);
  forget_data_stack(next);
  running = next;
}

int is_swapped(const void* address, std::size_t size) {
  const std::size_t offset = number_of(address) - number_of(data_segment);
  return origin != 0 && offset < data_stack_top && offset + size > origin;
}

void* allocate(std::size_t size) {
  if (size > kLimit - data_stack_top)
    sched::fault(kName, "the blocks of global data pass word 32,767; declare large arrays .EXT");
  data_stack_top += size;
  return data_segment + data_stack_top - size;
}

}  // namespace

void* segment_block(const char* name, std::size_t size) {
  static auto* const blocks = new std::map<std::string, void*>;
  if (name == nullptr) return allocate(size);
  void*& block = (*blocks)[name];
  if (block == nullptr) block = allocate(size);
  return block;
}

void start_data_stack() {
  Guardian_Set_Data_Segment_(allocate(kScratchBytes), kScratchBytes, is_swapped);
  running = sched::master();
  sched::add_switch_hook(switch_to);
}

void restore_data_stack(const void* context) {
  if (origin == 0) return;
  const auto entry = saved().find(context);
  data_stack_top = entry == saved().end() ? origin : entry->second.top;
  if (entry != saved().end()) std::ranges::copy(entry->second.above_origin, data_segment + origin);
}

void forget_data_stack(const void* context) { saved().erase(context); }

}  // namespace internal

void* save_data_stack(void* cb) try {
  using internal::data_stack_top;
  using internal::origin;
  // The cushion is an eighth of what is free, as an even number of bytes.
  if (origin == 0) origin = data_stack_top + (internal::kLimit - data_stack_top) / 16 * 2;
  if (data_stack_top == origin) {
    internal::forget_data_stack(cb);
  } else {
    internal::Saved& copy = internal::saved()[cb];
    copy.top = data_stack_top;
    copy.above_origin.assign(data_segment + origin,
                             data_segment + std::max(origin, data_stack_top));
  }
  return cb;
} catch (const std::bad_alloc&) {
  threadimp::sched::fault(internal::kName, "no memory to keep a waiting thread's locals");
}

}  // namespace tal
