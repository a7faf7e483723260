#include "tests/threadimp/personality/syncrun/allocations.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace allocations {
namespace {

std::atomic<std::ptrdiff_t> live_blocks;
thread_local Shortage* shortage;

}  // namespace

std::ptrdiff_t live() { return live_blocks; }

Shortage::Shortage(size_t granted, size_t refused) : granted_(granted), refused_(refused) {
  shortage = this;
}

Shortage::~Shortage() { shortage = nullptr; }

}  // namespace allocations

// Inlined under LTO, these would look to gcc like a `new` that is paired with `free`.
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (allocations::shortage && allocations::shortage->refuses_next()) return nullptr;
  ++allocations::live_blocks;
  return std::malloc(size);
}

[[gnu::noinline]] void* operator new(size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  if (block) --allocations::live_blocks;
  std::free(block);
}

void operator delete(void* block, size_t /*size*/) noexcept { operator delete(block); }
