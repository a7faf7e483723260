#ifndef GTHREAD_TOOLS_STACK_H_
#define GTHREAD_TOOLS_STACK_H_

#include <algorithm>
#include <cstddef>

namespace gthread::tools {

// The addresses that a context's frames may take.
struct Stack {
  // Stands in for a size that nobody has told us.
  static constexpr ptrdiff_t kPresumedBytes = 64 << 20;

  char* low = nullptr;  // Null if unknown.
  char* high = nullptr;

  [[nodiscard]] ptrdiff_t bytes() const {
    return low != nullptr ? high - low
                          : std::min(kPresumedBytes, reinterpret_cast<ptrdiff_t>(high));
  }
  [[nodiscard]] bool holds(const char* tip) const { return tip <= high && high - tip <= bytes(); }
};

// Tells the tools, if they are watching, how far a stack that swapped threads share goes below its
// origin. A guess could take in other mappings. It holds for the rest of the kernel thread's life.
void describe_shared_stack(Stack stack);

}  // namespace gthread::tools

#endif  // GTHREAD_TOOLS_STACK_H_
