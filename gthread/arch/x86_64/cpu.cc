#ifdef __x86_64__

#include "gthread/arch/x86_64/cpu.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "gthread/arch/x86_64/offsets.h"
#include "gthread/internal/fault.h"

// Read by the copy loops.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] uint8_t gthread_vector_bytes = 16;
}

namespace gthread::arch {
namespace {

static_assert(CB_RIP == context_offset(offsetof(Context, rip)));
static_assert(CB_RBX == context_offset(offsetof(Context, rbx)));
static_assert(CB_RBP == context_offset(offsetof(Context, rbp)));
static_assert(CB_R12 == context_offset(offsetof(Context, r12)));
static_assert(CB_R13 == context_offset(offsetof(Context, r13)));
static_assert(CB_R14 == context_offset(offsetof(Context, r14)));
static_assert(CB_R15 == context_offset(offsetof(Context, r15)));
static_assert(sizeof(GThread_CB_Template) == 128, "clients allocate it, so its size is fixed");

uint8_t widest_vector() {
  if (__builtin_cpu_supports("avx512f")) return 64;
  return __builtin_cpu_supports("avx2") ? 32 : 16;
}

uint8_t vector_limit() {
  const char* setting = std::getenv("GTHREAD_COPY");
  const std::string_view name = setting == nullptr ? "" : setting;
  // Intel's CPUs copy frames more slowly with AVX-512 than with AVX2.
  if (name.empty()) return __builtin_cpu_is("amd") ? 64 : 32;
  if (name == "avx512") return 64;
  if (name == "avx2") return 32;
  if (name == "sse2") return 16;
  internal::fault("GTHREAD_COPY", "unknown value \"%.100s\"; use sse2, avx2 or avx512", setting);
}

// The kernel would fill the second GiB from its start, where a program's heap may be about to grow.
// The heap would then go on above 2 GiB, so the first half GiB of mappings is asked for at the end.
void* low_hint(size_t bytes, size_t alignment) {
  constexpr size_t kEnd = size_t{2} << 30;
  static constinit std::atomic<size_t> asked = 0;
  const size_t below_end = (asked + bytes + alignment - 1) / alignment * alignment;
  asked = below_end;  // A race costs no more than a hint that is taken.
  return below_end > kEnd / 4 ? nullptr : reinterpret_cast<void*>(kEnd - below_end);
}

}  // namespace

void* map_below_2gib(size_t bytes, size_t alignment, int protection, int flags) {
  return mmap(low_hint(bytes, alignment), bytes, protection, flags | MAP_32BIT, -1, 0);
}

void choose_copy_loop() {
  static std::once_flag chosen;
  std::call_once(chosen, [] {
    __builtin_cpu_init();
    gthread_vector_bytes = std::min(widest_vector(), vector_limit());
  });
}

}  // namespace gthread::arch

#endif
