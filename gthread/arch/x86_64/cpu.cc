#include "gthread/arch/x86_64/cpu.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "gthread/arch/x86_64/offsets.h"
#include "gthread/internal/control_block.h"
#include "gthread/internal/fault.h"

// Read by the copy loops.
extern "C" {
[[gnu::visibility("hidden"), gnu::used]] uint8_t gthread_vector_bytes = 16;
}

namespace gthread::arch {
namespace {

constexpr size_t kContextOffset = offsetof(GThread_CB_Template, GThread_Private.Context);

static_assert(CB_VERSION == GTHREAD_VERSION);
static_assert(CB_MARKER == offsetof(GThread_CB_Template, GTh_Marker));
static_assert(CB_STACK_SIZE == offsetof(GThread_CB_Template, StackSize));
static_assert(CB_STACK_ORIGIN == offsetof(GThread_CB_Template, StackOrigin));
static_assert(CB_SWAP_AREA == offsetof(GThread_CB_Template, SwapArea));
static_assert(CB_STACK_START == offsetof(GThread_CB_Template, StackStart));
static_assert(CB_RIP == kContextOffset + offsetof(Context, rip));
static_assert(CB_RBX == kContextOffset + offsetof(Context, rbx));
static_assert(CB_RBP == kContextOffset + offsetof(Context, rbp));
static_assert(CB_R12 == kContextOffset + offsetof(Context, r12));
static_assert(CB_R13 == kContextOffset + offsetof(Context, r13));
static_assert(CB_R14 == kContextOffset + offsetof(Context, r14));
static_assert(CB_R15 == kContextOffset + offsetof(Context, r15));
static_assert(CB_TRAITS == offsetof(GThread_CB_Template, GThread_Private.Reserved));
static_assert(CB_STACK_USED == offsetof(GThread_CB_Template, StackUsed));
static_assert(TRAIT_MAIN == internal::kMain);
static_assert(SWAPPER_OCCUPANT == offsetof(GThread_Swapper, Occupant));
static_assert(SWAPPER_BYTES_COPIED == offsetof(GThread_Swapper, BytesCopied));
static_assert(sizeof(Context) == sizeof(GThread_Private_Template::Context));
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

}  // namespace

void choose_copy_loop() {
  static std::once_flag chosen;
  std::call_once(chosen, [] {
    __builtin_cpu_init();
    gthread_vector_bytes = std::min(widest_vector(), vector_limit());
  });
}

}  // namespace gthread::arch
