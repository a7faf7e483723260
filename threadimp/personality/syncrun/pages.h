// The pages in which an instance keeps its threads. All have one size, so a page that one queue has
// emptied serves the next while it is still in the cache.

#ifndef THREADIMP_PERSONALITY_SYNCRUN_PAGES_H_
#define THREADIMP_PERSONALITY_SYNCRUN_PAGES_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace syncrun {

struct Page {
  static constexpr size_t kCapacity = 32 * 1024 - 64;

  [[nodiscard]] bool has_room(size_t size) const { return used + size <= kCapacity; }
  std::byte* end() { return bytes + used; }

  Page* next;  // The pages of a queue form a ring.
  Page* previous;
  size_t used = 0;
  // Only for pages of waiters, whose slots are vacated in any order.
  void* vacant = nullptr;
  size_t occupied = 0;
  void* pool = nullptr;
  std::byte bytes[kCapacity];
};

// A ring is known by its last page, which is null if it has none. These return the new last page.
Page* append_to_ring(Page* last, Page* page);
Page* remove_from_ring(Page* last, Page* page);

class PageSupply {
 public:
  PageSupply() = default;
  PageSupply(const PageSupply&) = delete;
  PageSupply& operator=(const PageSupply&) = delete;
  ~PageSupply();

  // An empty page, or null.
  Page* take();
  void give_back(Page* page);
  void give_back_ring(Page* last);

 private:
  std::array<Page*, 4> spares_{};
  size_t spare_count_ = 0;
};

}  // namespace syncrun

#endif  // THREADIMP_PERSONALITY_SYNCRUN_PAGES_H_
