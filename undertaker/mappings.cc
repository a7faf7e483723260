#include "undertaker/mappings.h"

#include <algorithm>
#include <functional>
#include <new>

namespace undertaker {

using gthread::internal::unmap_pages;

char* Mappings::acquire(Shape shape) {
  char* start = nullptr;
  if (const auto same = vacant_.find(shape); same != vacant_.end() && !same->second.empty()) {
    start = same->second.back();
    same->second.pop_back();
  } else if (shape.guard_bytes > 0) {
    start = map_stack(shape.bytes, shape.guard_bytes, placement_, shape.alignment);
  } else {
    start = map_pages(shape.bytes, placement_, shape.alignment);
  }
  if (start != nullptr) ++in_use_;
  return start;
}

void Mappings::release(void* start, Shape shape) {
  if (--in_use_ > kMostHoles && keep_vacant(static_cast<char*>(start), shape)) return;
  unmap_pages(start, shape.bytes);
  if (in_use_ <= kMostHoles) unmap_all_vacant();
}

bool Mappings::keep_vacant(char* start, Shape shape) {
  // Then a stack is two mappings whatever lies beside it, and only unmapping frees them.
  if (shape.guard_bytes > 0 && gthread::internal::guards_are_mappings()) return false;
  if (!gthread::internal::discard_pages(start + shape.guard_bytes,
                                        shape.bytes - shape.guard_bytes)) {
    return false;
  }
  try {
    vacant_[shape].push_back(start);
  } catch (const std::bad_alloc&) {
    return false;
  }
  return true;
}

bool Mappings::unmap_one_vacant() {
  for (auto same = vacant_.begin(); same != vacant_.end(); same = vacant_.erase(same)) {
    if (same->second.empty()) continue;
    unmap_pages(same->second.back(), same->first.bytes);
    same->second.pop_back();
    return true;
  }
  return false;
}

// From the highest address down, so that there are never more holes than there will be at the end.
void Mappings::unmap_all_vacant() {
  for (auto& [shape, starts] : vacant_) std::ranges::sort(starts);
  const auto highest_of = [](const auto& same) {
    return same.second.empty() ? nullptr : same.second.back();
  };
  while (!vacant_.empty()) {
    const auto same = std::ranges::max_element(vacant_, std::less<>(), highest_of);
    if (same->second.empty()) return vacant_.clear();
    unmap_pages(same->second.back(), same->first.bytes);
    same->second.pop_back();
  }
}

}  // namespace undertaker
