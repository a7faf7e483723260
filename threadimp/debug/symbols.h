// Frames as text. Nothing here takes the heap but Names::kDemangled.

#ifndef THREADIMP_DEBUG_SYMBOLS_H_
#define THREADIMP_DEBUG_SYMBOLS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <span>
#include <string_view>

#include "threadimp/debug/unwind.h"

namespace threadimp::debug {

enum class Names : bool { kMangled, kDemangled };

using FrameText = std::array<char, 1024>;

// "function (file+0x1a2b)", where the offset is the one that addr2line takes. A TAL
// program has " at file.tal:12" after that.
std::string_view describe_frame(uintptr_t frame, Names names, FrameText& text);

// Whether code with these frames may have been stopped while it was changing the heap.
bool may_be_in_allocator(std::span<const uintptr_t> frames);

// Gives `put` the pieces of one line for each frame, or for each run of a recursive one.
void list_frames(std::span<const uintptr_t> frames, auto describe, auto put) {
  std::array<char, 64> piece{};
  for (size_t index = 0, end = 0; index < frames.size(); index = end) {
    while (end < frames.size() && frames[end] == frames[index]) ++end;
    std::snprintf(piece.data(), piece.size(), "    #%zu ", index);
    put(piece.data());
    put(describe(frames[index]));
    std::snprintf(piece.data(), piece.size(), ", %zu times\n", end - index);
    put(end - index > 1 ? piece.data() : "\n");
  }
  if (frames.size() == kReportedFrames) put("    ...\n");
}

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_SYMBOLS_H_
