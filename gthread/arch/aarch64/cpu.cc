#ifdef __aarch64__

#include "gthread/arch/aarch64/cpu.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "gthread/arch/aarch64/offsets.h"
#include "gthread/internal/fault.h"

namespace gthread::arch {
namespace {

static_assert(CB_PC == context_offset(offsetof(Context, pc)));
static_assert(CB_PC + 8 == context_offset(offsetof(Context, x29)));
static_assert(CB_X19 == context_offset(offsetof(Context, x19)));
static_assert(CB_STACK_START == CB_SWAP_AREA + 8);
static_assert(TRAIT_MAIN == 1 << TRAIT_MAIN_BIT);
static_assert(sizeof(GThread_CB_Template) == 232, "clients allocate it, so its size is fixed");

constexpr uintptr_t kLowStart = uintptr_t{1} << 30;
constexpr uintptr_t kLowEnd = uintptr_t{2} << 30;

}  // namespace

// There is no MAP_32BIT, so places in the second GiB are proposed until the kernel takes one. The
// search goes round a region at the end of it, out of the way of the program's heap, and the region
// grows when a whole lap finds no room. A race costs no more than a proposal that is refused.
void* map_below_2gib(size_t bytes, size_t alignment, int protection, int flags) {
  constexpr size_t kGrowth = 64 << 20;
  static constinit std::atomic<uintptr_t> region_start = kLowEnd - kGrowth;
  static constinit std::atomic<uintptr_t> latest = kLowEnd;
  const uintptr_t mask = -std::max(alignment, page_bytes());

  // Null if there is no room between the two.
  const auto search = [&](uintptr_t low, uintptr_t high) -> void* {
    while (high >= low && high - low >= bytes) {
      high = (high - bytes) & mask;
      void* start = mmap(reinterpret_cast<void*>(high), bytes, protection, flags, -1, 0);
      if (start == MAP_FAILED) return start;
      if (reinterpret_cast<uintptr_t>(start) == high) {
        latest = high;
        return start;
      }
      munmap(start, bytes);
    }
    return nullptr;
  };

  if (void* start = search(region_start, latest)) return start;
  if (void* start = search(kLowStart, kLowEnd)) {
    if (latest < region_start) region_start = latest & -kGrowth;
    return start;
  }
  errno = ENOMEM;
  return MAP_FAILED;
}

void choose_copy_loop() {
  const char* setting = std::getenv("GTHREAD_COPY");
  if (setting != nullptr && *setting != '\0' && std::string_view(setting) != "neon") {
    internal::fault("GTHREAD_COPY", "unknown value \"%.100s\"; use neon", setting);
  }
}

}  // namespace gthread::arch

#endif
