// A heap sort in place: the caller's comparison may take 16-bit addresses, so it must be shown the
// elements where they lie, and it may be inconsistent, which the standard sorts do not allow.

#include <algorithm>

#include "porting/guardian/calls/arguments.h"

namespace guardian {

namespace {

class Heap {
 public:
  Heap(Guardian_Address array, std::size_t words_each, Guardian_Address compare)
      : array_(static_cast<char*>(array.address)),
        size_(2 * words_each),
        is_before_(reinterpret_cast<Comparison>(compare.address)) {}

  void sort(std::size_t count) const {
    for (std::size_t root = count / 2; root > 0; --root) sink(root - 1, count);
    for (; count > 1; --count) {
      swap(0, count - 1);
      sink(0, count - 1);
    }
  }

 private:
  using Comparison = short (*)(void*, void*);

  [[nodiscard]] char* at(std::size_t index) const { return array_ + (index * size_); }

  void swap(std::size_t a, std::size_t b) const { std::swap_ranges(at(a), at(a + 1), at(b)); }

  void sink(std::size_t parent, std::size_t count) const {
    for (std::size_t child = 0; (child = (2 * parent) + 1) < count; parent = child) {
      if (child + 1 < count && is_before_(at(child), at(child + 1)) != 0) ++child;
      if (is_before_(at(parent), at(child)) == 0) return;
      swap(parent, child);
    }
  }

  char* array_;
  std::size_t size_;
  Comparison is_before_;
};

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_HEAPSORTX_(Guardian_Address array, Guardian_Value count, Guardian_Value words_each,
                          Guardian_Address compare, Guardian_Address /*work*/) {
  if (!given(array) || !given(count) || !given(words_each) || !given(compare))
    return kMissingParameter;
  if (!within(count, 0, INT32_MAX) || !within(words_each, 1, INT16_MAX) ||
      compare.address == nullptr || check_buffer(array, count.value) != kOk) {
    return kBadValue;
  }
  Heap(array, words_each.value, compare).sort(count.value);
  return kOk;
}

void Guardian_HEAPSORT(Guardian_Address array, Guardian_Value count, Guardian_Value words_each,
                       Guardian_Address compare) {
  Guardian_HEAPSORTX_(array, count, words_each, compare, {});
}
