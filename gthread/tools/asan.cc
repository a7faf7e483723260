#include "gthread/tools/asan.h"

#include <algorithm>
#include <cstddef>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"
#include "gthread/memory/leaks.h"
#include "gthread/memory/pages.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __asan_get_shadow_mapping(size_t* scale, size_t* offset);
[[gnu::weak]] void __asan_set_shadow_00(void* shadow, size_t bytes);
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* fake, void* address, void** low,
                                                 void** high);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake, const void* low, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake, const void** old_low,
                                                   size_t* old_bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gthread::tools::asan {
namespace {

// Values 1 to 7 say how many of the eight bytes before a poisoned range are good.
constexpr uint8_t kGranule = 8;
constexpr uint8_t kPoisonedByHand = 0xF7;
constexpr uint8_t kPoisonedByContainer = 0xFC;

uint8_t* shadow_of(const char* address) {
  size_t scale = 0;
  size_t offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  return reinterpret_cast<uint8_t*>((reinterpret_cast<uintptr_t>(address) >> scale) + offset);
}

// The sanitizer would check a memcpy, and the shadow has no shadow.
[[gnu::no_sanitize_address]] void copy_unchecked(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (bytes >= internal::kStackAlignment) return arch::copy_frames(to, from, bytes);
  for (volatile uint8_t* byte = to; bytes > 0; --bytes) *byte++ = *from++;
}

}  // namespace

bool is_present() { return __asan_get_shadow_mapping != nullptr; }

void Shadow::save(const char* low, const char* high) {
  if (!is_present()) return;
  bytes_.resize(low < high ? shadow_of(high) - shadow_of(low) : 0);
  copy_unchecked(bytes_.data(), shadow_of(low), bytes_.size());
}

void Shadow::keep_only_red_zones() {
  uint8_t previous = 0;
  uint8_t* before = &previous;
  for (uint8_t& byte : bytes_) {
    if (byte == kPoisonedByHand || byte == kPoisonedByContainer) {
      byte = 0;
      if (*before < kGranule) *before = 0;
    }
    before = &byte;
  }
}

void Shadow::restore(const char* low) const {
  if (is_present()) copy_unchecked(shadow_of(low), bytes_.data(), bytes_.size());
}

void clear_shadow(const char* low, const char* high) {
  if (!is_present() || low >= high) return;
  __asan_set_shadow_00(shadow_of(low), shadow_of(high) - shadow_of(low));
}

CurrentStack::CurrentStack() {
  if (!is_present()) {
    const auto [low, high] = internal::kernel_thread_stack();
    home_ = {low, high};
    return;
  }
  // A switch is the only way to ask what the sanitizer takes for this kernel thread's stack.
  const void* low = nullptr;
  size_t bytes = 0;
  __sanitizer_start_switch_fiber(&fake_stack_, nullptr, 0);
  __sanitizer_finish_switch_fiber(fake_stack_, &low, &bytes);
  __sanitizer_start_switch_fiber(&fake_stack_, low, bytes);
  __sanitizer_finish_switch_fiber(fake_stack_, nullptr, nullptr);
  home_.low = static_cast<char*>(const_cast<void*>(low));
  home_.high = home_.low + bytes;
}

CurrentStack::~CurrentStack() {
  come_home();
  if (!exposed_.empty()) leaks::remove_root(exposed_.data());
}

void CurrentStack::move_to(Stack stack) {
  if (!is_present()) return;
  come_home();
  if (stack.high == home_.high) return;
  __sanitizer_start_switch_fiber(&fake_stack_, stack.high - stack.bytes(), stack.bytes());
  away_ = true;
}

void CurrentStack::come_home() {
  if (!away_) return;
  __sanitizer_finish_switch_fiber(fake_stack_, nullptr, nullptr);
  __sanitizer_start_switch_fiber(&fake_stack_, home_.low, home_.bytes());
  __sanitizer_finish_switch_fiber(fake_stack_, nullptr, nullptr);
  away_ = false;
}

[[gnu::no_sanitize_address]] void CurrentStack::expose_fake_frames(const void* low,
                                                                   const void* high) {
  if (!is_present() || away_) return;
  auto* const fake = static_cast<char*>(__asan_get_current_fake_stack());
  if (fake == nullptr) return;
  size_t bytes = exposed_.size();
  for (void* const* word = static_cast<void* const*>(low); word < high; ++word) {
    void* end = nullptr;
    if (__asan_addr_is_in_fake_stack(fake, *word, nullptr, &end) == nullptr) continue;
    bytes = std::max<size_t>(bytes, static_cast<char*>(end) - fake);
  }
  if (bytes == exposed_.size()) return;
  leaks::remove_root(exposed_.data());
  exposed_ = {fake, bytes};
  leaks::add_root(fake, exposed_);
}

}  // namespace gthread::tools::asan
