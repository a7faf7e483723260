#include "tests/threadimp/personality/common/model.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <utility>

namespace common {
namespace {

constexpr size_t kSteps = 400;
constexpr int kPriorities = 8;

using Queue = std::vector<int>;

int take_head(Queue& queue) {
  const int head = queue.front();
  queue.erase(queue.begin());
  return head;
}

class Model {
 public:
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int thread_count() const { return static_cast<int>(threads_.size()); }

  // Whether some thread will be there after the next reschedule.
  [[nodiscard]] bool has_future() const { return !threads_[running_].dead || Model(*this).yield(); }

  // False if the call is misuse, or leaves no thread to run.
  bool apply(Call call, int argument) {
    // A thread that has readied itself does not queue or block in any other way.
    const bool queued = std::ranges::count(ready_[self().priority], running_) > 0;
    if (queued && call != Call::kSuspend && call != Call::kReady && call != Call::kDestroy) {
      return false;
    }
    const bool names_thread =
        call == Call::kDestroy || call == Call::kReady || call == Call::kWakeup;
    if (names_thread && !threads_[argument].has_handle) return false;
    switch (call) {
      case Call::kCreate:
        self().last_child = thread_count();
        threads_.push_back({.priority = clamp(argument)});
        queue(thread_count() - 1);
        return yield();
      case Call::kYield:
        return yield();
      case Call::kSetPriority:
        return std::exchange(self().priority, clamp(argument)) <= clamp(argument) || yield();
      case Call::kExit:
        self().dead = true;
        return reschedule();
      case Call::kDestroy:
        threads_[argument].dead = true;
        if (argument != running_) forget(argument);
        return true;
      case Call::kWait:
        if (--counts_[argument] >= 0) return true;
        waiters_[argument].push_back(running_);
        return reschedule();
      case Call::kSignal:
        return counts_[argument]++ >= 0 || yield_to(queue(take_head(waiters_[argument])));
      case Call::kSuspend:
      case Call::kSleep:
        self().suspended = !queued;
        return reschedule();
      case Call::kReady:
      case Call::kWakeup:
        if (std::exchange(threads_[argument].suspended, false) ||
            (call == Call::kReady && argument == running_ && !queued)) {
          queue(argument);
        }
        return true;
      case Call::kSleepPast:
        return yield();
      case Call::kReadLock:
      case Call::kWriteLock:
        return lock(call == Call::kWriteLock);
      case Call::kUnlock:
        if (self().holds == 0) return false;
        --self().holds;
        return yield_to(unlock());
    }
    return false;
  }

 private:
  struct Thread {
    int priority = kMainPriority;
    bool dead = false;
    bool suspended = false;
    bool granted = false;  // It has been handed the lock, and has not run since.
    int holds = 0;
    bool has_handle = false;  // It has run, or the call that created it has returned.
    int last_child = 0;
  };

  static int clamp(int priority) { return std::clamp(priority, 0, kPriorities - 1); }

  Thread& self() { return threads_[running_]; }

  int queue(int thread) {
    ready_[threads_[thread].priority].push_back(thread);
    return threads_[thread].priority;
  }

  bool yield() {
    queue(running_);
    return reschedule();
  }

  bool yield_to(int priority) { return priority <= self().priority || yield(); }

  bool reschedule() {
    if (self().dead) forget(running_);
    for (int priority = kPriorities; priority-- > 0;) {
      while (!ready_[priority].empty()) {
        running_ = take_head(ready_[priority]);
        if (self().dead) continue;
        self().granted = false;
        self().has_handle = threads_[self().last_child].has_handle = true;
        return true;
      }
    }
    return false;
  }

  bool lock(bool writing) {
    ++self().holds;
    if (writing ? holders_ == 0 : holders_ >= 0 && writers_.empty()) {
      holders_ += writing ? -1 : 1;
      return true;
    }
    (writing ? writers_ : readers_).push_back(running_);
    return reschedule();
  }

  int unlock() {
    holders_ += holders_ < 0 ? 1 : -1;
    return admit();
  }

  int admit() {
    Queue admitted;
    if (holders_ == 0 && !writers_.empty()) {
      holders_ = -1;
      admitted = {take_head(writers_)};
    } else if (holders_ >= 0 && writers_.empty()) {
      admitted = std::exchange(readers_, {});
      holders_ += static_cast<int>(admitted.size());
    }
    int highest = -1;
    for (const int thread : admitted) {
      threads_[thread].granted = true;
      highest = std::max(highest, queue(thread));
    }
    return highest;
  }

  // A dead thread keeps its place on a semaphore, but not on the lock.
  void forget(int thread) {
    std::erase(writers_, thread);
    std::erase(readers_, thread);
    std::exchange(threads_[thread].granted, false) ? unlock() : admit();
  }

  int running_ = 0;
  std::vector<Thread> threads_{1};
  std::array<Queue, kPriorities> ready_;
  std::array<int, kSemaphores> counts_{};
  std::array<Queue, kSemaphores> waiters_;
  int holders_ = 0;  // -1 for a writer.
  Queue writers_;
  Queue readers_;
};

int random_argument(Call call, const Model& model, std::mt19937& random) {
  constexpr std::array kAsked{-3, 0, 1, 2, 2, 2, 2, 2, 3, 3, 7, 9};
  if (call == Call::kCreate || call == Call::kSetPriority) return kAsked[random() % kAsked.size()];
  if (call == Call::kWait || call == Call::kSignal) return static_cast<int>(random() % kSemaphores);
  if (random() % 5 == 0) return model.running();
  // The youngest are the likeliest to be alive.
  return model.thread_count() - 1 - static_cast<int>(random() % std::min(model.thread_count(), 12));
}

std::vector<Step> loaded;
size_t steps_taken = 0;

}  // namespace

std::vector<Step> random_program(unsigned seed, const std::vector<Call>& calls) {
  std::mt19937 random(seed);
  Model model;
  Model trial;
  std::vector<Step> program;
  for (size_t attempt = 0; attempt < 20 * kSteps && program.size() < kSteps; ++attempt) {
    const Call call = calls[random() % calls.size()];
    const int argument = random_argument(call, model, random);
    trial = model;
    if (!trial.apply(call, argument) || !trial.has_future()) continue;
    program.push_back({model.running(), call, argument});
    std::swap(model, trial);
  }
  return program;
}

void load(std::vector<Step> program) { loaded = std::move(program); }

Step next_step(int thread) {
  if (steps_taken < loaded.size() && loaded[steps_taken].thread == thread) {
    return loaded[steps_taken++];
  }
  if (steps_taken == loaded.size()) {
    std::printf(loaded.size() == kSteps ? "done " : "too short ");
  } else {
    std::printf("step %zu is thread %d's, not %d's ", steps_taken, loaded[steps_taken].thread,
                thread);
  }
  std::fflush(stdout);
  _exit(0);
}

}  // namespace common
