// Replaces operator new, through which SyncRun gets all its memory, to count and to refuse.

#ifndef TESTS_THREADIMP_PERSONALITY_SYNCRUN_ALLOCATIONS_H_
#define TESTS_THREADIMP_PERSONALITY_SYNCRUN_ALLOCATIONS_H_

#include <cstddef>
#include <cstdint>

namespace allocations {

// The blocks that have been allocated and not freed.
std::ptrdiff_t live();

// While it exists, grants `granted` requests, refuses the next `refused`, and grants the rest.
class Shortage {
 public:
  explicit Shortage(size_t granted = 0, size_t refused = SIZE_MAX);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  [[nodiscard]] bool was_felt() const { return requests_ > granted_; }
  bool refuses_next() { return requests_++ >= granted_ && requests_ - granted_ <= refused_; }

 private:
  size_t granted_;
  size_t refused_;
  size_t requests_ = 0;
};

}  // namespace allocations

#endif  // TESTS_THREADIMP_PERSONALITY_SYNCRUN_ALLOCATIONS_H_
