#include "threadimp/debug/backtrace_table.h"

#include <array>

namespace threadimp::debug {

using Backtrace = BacktraceTable::Backtrace;

const Backtrace* BacktraceTable::add(std::span<const uintptr_t> frames) {
  return &*backtraces_.emplace(frames.begin(), frames.end()).first;
}

const Backtrace* BacktraceTable::add_parked(const ThreadImp* thread) {
  constexpr size_t kMostReadsPerFrame = 4;
  ParkedStack stack(thread);
  if (const Backtrace* known = recall(stack)) return known;
  consulted_.clear();
  consulted_.reserve(kMostReadsPerFrame * kReportedFrames);
  std::array<uintptr_t, kReportedFrames> room;
  const Backtrace* backtrace = add(stack.unwind(room, &consulted_));
  if (stack.bytes() != ParkedStack::kUnknownBytes && consulted_.size() < consulted_.capacity()) {
    remember(stack, backtrace);
  }
  return backtrace;
}

const Backtrace* BacktraceTable::recall(ParkedStack& stack) const {
  const auto tree = trees_.find(stack.bytes());
  if (tree == trees_.end()) return nullptr;
  const Node* node = &tree->second;
  while (node->backtrace == nullptr) {
    const auto child = node->children.find(stack.fingerprint(node->place));
    if (child == node->children.end()) return nullptr;
    node = &child->second;
  }
  return node->backtrace;
}

void BacktraceTable::remember(ParkedStack& stack, const Backtrace* backtrace) {
  Node* node = &trees_[stack.bytes()];
  for (const ParkedStack::Place place : consulted_) {
    // Damaged frames can lead the unwinder outside the stack, and so to another next read.
    if (!node->children.empty() && node->place != place) return;
    node->place = place;
    node = &node->children[stack.fingerprint(place)];
  }
  node->backtrace = backtrace;
}

}  // namespace threadimp::debug
