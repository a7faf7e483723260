#ifndef THREADIMP_DEBUG_BACKTRACE_TABLE_H_
#define THREADIMP_DEBUG_BACKTRACE_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "threadimp/debug/unwind.h"

namespace threadimp::debug {

// The distinct backtraces of many threads, each held once.
//
// Unwinding takes microseconds a frame, which is too long for a million threads. But it reads only
// a few words of a stack, and another stack with the same words there has the same backtrace. So
// those reads are kept as a decision tree, and a thread is unwound only if it falls off the tree.
class BacktraceTable {
 public:
  using Backtrace = std::vector<uintptr_t>;

  // Equal backtraces have equal addresses. Both may throw std::bad_alloc.
  const Backtrace* add(std::span<const uintptr_t> frames);
  const Backtrace* add_parked(const ThreadImp* thread);

 private:
  // A leaf has a backtrace, and any other node a place to look at.
  struct Node {
    const Backtrace* backtrace = nullptr;
    ParkedStack::Place place = 0;
    std::map<uintptr_t, Node> children;
  };

  const Backtrace* recall(ParkedStack& stack) const;
  void remember(ParkedStack& stack, const Backtrace* backtrace);

  std::set<Backtrace> backtraces_;
  std::map<size_t, Node> trees_;  // By the size of the frames.
  std::vector<ParkedStack::Place> consulted_;
};

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_BACKTRACE_TABLE_H_
