// What old TAL's run-time tells Guardian of its 16-bit memory. Not installed.

#ifndef PORTING_GUARDIAN_DATA_SEGMENT_H_
#define PORTING_GUARDIAN_DATA_SEGMENT_H_

#include <cstddef>
#include <span>

// `scratch` is where 16-bit addresses reach, for a message that is handed to a TAL procedure.
// `is_swapped` tells the buffers that will be away during a nowait operation.
extern "C" void Guardian_Set_Data_Segment_(void* scratch, std::size_t scratch_size,
                                           int (*is_swapped)(const void* address,
                                                             std::size_t size));

namespace guardian {

// At least 1,100 bytes, below 2 GiB in a TAL program.
std::span<char> scratch_memory();

// Whether the buffer will be elsewhere once its thread waits.
bool is_swapped(const void* buffer, std::size_t size);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DATA_SEGMENT_H_
