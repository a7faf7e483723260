#include "porting/guardian/data_segment.h"

#include "threadimp/scheduler/interface.h"

namespace guardian {

namespace {

alignas(8) char own_scratch[1100];
constinit std::span<char> chosen_scratch = own_scratch;
int (*is_swapped_in_segment)(const void*, std::size_t) = nullptr;

}  // namespace

std::span<char> scratch_memory() { return chosen_scratch; }

bool is_swapped(const void* buffer, std::size_t size) {
  return threadimp::sched::in_swapped_frames(buffer) ||
         (is_swapped_in_segment != nullptr && is_swapped_in_segment(buffer, size) != 0);
}

}  // namespace guardian

void Guardian_Set_Data_Segment_(void* scratch, std::size_t scratch_size,
                                int (*is_swapped)(const void*, std::size_t)) {
  guardian::chosen_scratch = {static_cast<char*>(scratch), scratch_size};
  guardian::is_swapped_in_segment = is_swapped;
}
