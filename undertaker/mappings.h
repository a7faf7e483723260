// A pool's pages from the kernel.
//
// Neighbouring regions merge into one mapping, and each hole splits it again. A process may have
// only vm.max_map_count mappings, 65,530 by default. So while very many regions are in use, one
// that is released gives back its memory but keeps its addresses, and is vacant until it is needed.

#ifndef UNDERTAKER_MAPPINGS_H_
#define UNDERTAKER_MAPPINGS_H_

#include <compare>
#include <cstddef>
#include <map>
#include <vector>

#include "gthread/memory/pages.h"

namespace undertaker {

using gthread::internal::Placement;

class Mappings {
 public:
  struct Shape {
    size_t bytes;
    size_t alignment = gthread::arch::kSmallestPageBytes;
    size_t guard_bytes = 0;  // The lowest of `bytes`.

    auto operator<=>(const Shape&) const = default;
  };

  explicit Mappings(Placement placement) : placement_(placement) {}
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;
  ~Mappings() { unmap_all_vacant(); }

  // Null if out of memory.
  char* acquire(Shape shape);
  void release(void* start, Shape shape);

  // False if none is vacant.
  bool unmap_one_vacant();

 private:
  static constexpr size_t kMostHoles = 4096;

  bool keep_vacant(char* start, Shape shape);
  void unmap_all_vacant();

  Placement placement_;
  size_t in_use_ = 0;
  std::map<Shape, std::vector<char*>> vacant_;
};

}  // namespace undertaker

#endif  // UNDERTAKER_MAPPINGS_H_
