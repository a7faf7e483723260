#include "threadimp/personality/common/semaphores.h"

#include <new>

#include "threadimp/personality/common/scheduling.h"
#include "threadimp/scheduler/wait.h"

namespace threadimp::personality {
namespace {

// Tells these waits from those for the package's own semaphores, which can be interrupted.
bool waits_in_line(const ThreadImp* thread) {
  return thread->state == State::kSemaphore && has(thread, internal::kUninterruptible);
}

}  // namespace

void Semaphores::wait(const char* call, Tickets& tickets) {
  internal::Scheduler& scheduler = internal::scheduler(call);
  if (internal::in_swapped_frames(scheduler, reinterpret_cast<uintptr_t>(&tickets))) {
    fault(call, "the semaphore is a local of a swapped thread, where no other thread can reach it");
  }
  if (tickets.empty()) tickets = {nullptr, ++last_series_, 0, 0};
  if (first_alive(tickets) == nullptr) lend_line(call, tickets);
  internal::block(scheduler, &tickets.line->waiters, State::kSemaphore,
                  {.ticket = tickets.issued++}, Interruptible::kNo);
}

int Semaphores::release(Tickets& tickets) {
  if (tickets.empty()) return kNobody;
  const uint64_t ticket = tickets.served++;
  ThreadImp* waiter = first_alive(tickets);
  if (waiter == nullptr || waiter->wait_data.ticket != ticket) {
    return priority_of_dead(tickets.series, ticket);
  }
  internal::wake_first(internal::scheduler(__func__), tickets.line->waiters, 0);
  take_back_if_empty(*tickets.line);
  return internal::priority_of(waiter->level);
}

ThreadImp* Semaphores::first_alive(const Tickets& tickets) {
  const Line* line = tickets.line;
  return line != nullptr && line->series == tickets.series ? line->waiters.head : nullptr;
}

void Semaphores::kill(ThreadImp* thread) {
  if (!waits_in_line(thread)) return sched::kill(thread);
  Line& line = *reinterpret_cast<Line*>(thread->queue);
  if (dead_.size() == kDeadRemembered) dead_.erase(dead_.begin());
  try {
    dead_[{line.series, thread->wait_data.ticket}] = internal::priority_of(thread->level);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): as if it had been forgotten.
  }
  wake(thread, 0);
  take_back_if_empty(line);
  sched::kill(thread);
}

void Semaphores::add_line() {
  Line& line = lines_.emplace_back();
  line.next_spare = std::exchange(spare_, &line);
  ++line_count_;
}

void Semaphores::lend_line(const char* call, Tickets& tickets) {
  if (spare_ == nullptr) [[unlikely]] {
    try {
      add_line();
    } catch (const std::bad_alloc&) {
      fault(call, "out of memory");
    }
  }
  tickets.line = std::exchange(spare_, spare_->next_spare);
  tickets.line->series = tickets.series;
}

void Semaphores::take_back_if_empty(Line& line) {
  if (!line.waiters.empty()) return;
  line.series = 0;
  line.next_spare = std::exchange(spare_, &line);
}

int Semaphores::priority_of_dead(uint64_t series, uint64_t ticket) {
  const auto entry = dead_.extract({series, ticket});
  return entry.empty() ? kNobody : entry.mapped();
}

}  // namespace threadimp::personality
