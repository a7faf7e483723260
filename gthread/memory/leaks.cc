#include "gthread/memory/leaks.h"

#include <pthread.h>

#include <cstddef>
#include <mutex>
#include <unordered_map>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __lsan_register_root_region(const void* start, size_t bytes);
[[gnu::weak]] void __lsan_unregister_root_region(const void* start, size_t bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace gthread::tools::leaks {
namespace {

// The sanitizer stops the program unless a region is removed exactly as it was added.
struct Roots {
  std::mutex mutex;
  std::unordered_map<const void*, std::span<char>> regions;
};

// Never destroyed, since the search comes after every destructor.
Roots& roots() {
  static Roots* const instance = [] {
    auto* const made = new Roots;
    const auto unlock = [] { roots().mutex.unlock(); };
    pthread_atfork([] { roots().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *instance;
}

}  // namespace

void add_root(const void* key, std::span<char> memory) {
  if (__lsan_register_root_region == nullptr) return;
  const std::lock_guard lock(roots().mutex);
  roots().regions[key] = memory;
  __lsan_register_root_region(memory.data(), memory.size());
}

void remove_root(const void* key) {
  if (__lsan_unregister_root_region == nullptr) return;
  const std::lock_guard lock(roots().mutex);
  if (const auto root = roots().regions.extract(key)) {
    __lsan_unregister_root_region(root.mapped().data(), root.mapped().size());
  }
}

}  // namespace gthread::tools::leaks
