#include "threadimp/scheduler/selection.h"

#include <cstring>
#include <new>

#include "threadimp/scheduler/scheduler.h"

namespace threadimp::internal {
namespace {

Selection::Branch* branch_of(ThreadImp* waiter) {
  const sched::Watch* watch = waiter != nullptr ? sched::Watch::of(waiter) : nullptr;
  return watch != nullptr ? static_cast<Selection::Branch*>(watch->context()) : nullptr;
}

}  // namespace

bool Selection::Branch::claim() {
  return is_waiting(selection->thread()) && selection->decide(this);
}

bool Selection::Branch::claim_remotely() { return selection->decide(this); }

void Selection::Branch::share_with(Remote* place) {
  remote.reset(place);
  // Other kernel threads may be reading it by the time of a second call.
  if (!selection->is_shared_) selection->is_shared_ = true;
}

inline Selection::Selection(size_t count) : branches_(reinterpret_cast<Branch*>(this + 1), count) {
  for (size_t index = 0; index < count; ++index) new (branches_.data() + index) Branch(this);
}

std::unique_ptr<Selection> Selection::create(size_t count) {
  if (prepare(this_scheduler->current) != 0) return nullptr;
  void* block = ::operator new(sizeof(Selection) + (count * sizeof(Branch)), std::nothrow);
  return std::unique_ptr<Selection>(block != nullptr ? ::new (block) Selection(count) : nullptr);
}

ThreadImp* Selection::claim_past_watches(WaitQueue& queue) {
  while (Branch* branch = branch_of(queue.head)) {
    if (branch->claim()) break;
    branch->watch.disarm();
  }
  return queue.head;
}

void Selection::drop_stale(WaitQueue& queue) {
  while (Branch* branch = branch_of(queue.head)) {
    if (is_waiting(branch->selection->thread()) && !branch->selection->is_decided()) return;
    branch->watch.disarm();
  }
}

int Selection::wait(sched::Expiry expiry) {
  attach(this_scheduler->current);
  const int result = sched::park(nullptr, State::kChannel, expiry);
  detach();
  return result;
}

size_t Selection::settle() {
  withdraw();
  const size_t index = winner_.load(std::memory_order_relaxed) - branches_.data();
  if (index < branches_.size() && branches_[index].result == 0) {
    const auto [to, from, size] = branches_[index].delivery;
    if (to != nullptr) std::memcpy(to, from, size);
  }
  return index;
}

void Selection::wake() {
  for (Branch& branch : branches_) branch.watch.disarm();
  if (is_waiting(thread())) sched::wake(thread(), 0);
}

void Selection::fired(void* context, int result) {
  auto* branch = static_cast<Branch*>(context);
  // What hands nothing over, such as an event, has made no claim.
  if (branch->selection->winner_.load() != branch && !branch->claim()) return;
  branch->result = result;
  branch->selection->wake();
}

inline bool Selection::decide(Branch* winner) {
  Branch* none = nullptr;
  if (is_shared_) return winner_.compare_exchange_strong(none, winner);
  if (is_decided()) return false;
  winner_.store(winner, std::memory_order_relaxed);
  return true;
}

inline void Selection::withdraw() {
  decide(branches_.data() + branches_.size());
  if (!is_shared_) return;
  for (Branch& branch : branches_) {
    if (branch.remote != nullptr) branch.remote->withdraw();
  }
}

void Selection::clean_up() {
  withdraw();
  delete this;
}

}  // namespace threadimp::internal
