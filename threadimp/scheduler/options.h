// Structures that clients allocate, and that may grow from one release to the next.

#ifndef THREADIMP_SCHEDULER_OPTIONS_H_
#define THREADIMP_SCHEDULER_OPTIONS_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>

namespace threadimp::internal {

// An older client's missing fields are 0, their default. A newer client's extra ones must be.
template <typename Options>
std::optional<Options> read_options(const Options* given) {
  constexpr size_t kAbsurdSize = 4096;
  Options options{};
  if (given == nullptr) return options;
  const size_t size = given->size;
  if (size < sizeof size || size > kAbsurdSize) return std::nullopt;
  const auto* bytes = reinterpret_cast<const char*>(given);
  const size_t known = std::min(size, sizeof options);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    return std::nullopt;
  }
  std::memcpy(&options, given, known);
  return options;
}

// Fills exactly the client's `size` bytes.
template <typename Report>
void write_report(const Report& report, Report* to, size_t size) {
  std::memset(to, 0, size);
  std::memcpy(to, &report, std::min(size, sizeof report));
}

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_OPTIONS_H_
