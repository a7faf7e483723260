// SyncRun's rules for scripted actors, in the plainest containers: what a Play is compared with.

#ifndef TESTS_THREADIMP_PERSONALITY_SYNCRUN_MODEL_H_
#define TESTS_THREADIMP_PERSONALITY_SYNCRUN_MODEL_H_

#include <array>
#include <utility>
#include <vector>

#include "tests/threadimp/personality/syncrun/play.h"

class Model {
 public:
  explicit Model(const std::vector<Script>& scripts) {
    for (const Script& script : scripts) threads_.push_back({.script = script});
    events_.fill(kNobody);
  }

  void perform(Step step) {
    const int n = step.operand;
    if (step.action == kStart && !std::exchange(threads_[n].started, true)) {
      started_.push_back(last_started_ = n);
      ++starting_;
    } else if (step.action == kSignalEvent && events_[n] != kNobody) {
      by_event_.push_back(std::exchange(events_[n], kNobody));
    } else if (step.action == kSignalFirst || step.action == kSignalAll) {
      while (!lists_[n].empty()) {
        by_list_.push_back(lists_[n].front());
        lists_[n].erase(lists_[n].begin());
        if (step.action == kSignalFirst) break;
      }
    }
  }

  void pass() {
    sweep(run_[0]);
    sweep(run_[1]);
    for (size_t i = 0; i < started_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      turn(started_[i], syncthread_signal_INIT, 0, starting_);
    }
    started_.clear();
    Queue signalled = std::exchange(by_list_, {});
    for (const int id : std::exchange(by_event_, {})) signalled.push_back(id);
    for (const int id : signalled) turn(id, syncthread_signal_WAKEUP, 0, waiting_);
  }

  [[nodiscard]] size_t list_length(int list) const { return lists_[list].size(); }
  [[nodiscard]] bool is_awaited(int event) const { return events_[event] != kNobody; }
  [[nodiscard]] size_t event_wakeups() const { return by_event_.size(); }
  [[nodiscard]] size_t list_wakeups() const { return by_list_.size(); }

  std::vector<Call> calls;

 private:
  using Queue = std::vector<int>;
  static constexpr int kNobody = -1;

  struct Thread {
    Script script;
    size_t next = 0;
    int parent = kNobody;
    bool started = false;
  };

  void sweep(Queue& queue) {
    for (size_t i = 0, count = queue.size(); i < count; ++i) {
      if (!turn(queue[i], syncthread_signal_NULL, 0, running_)) queue[i] = kNobody;
    }
    for (size_t i = 0; i < queue.size(); ++i) {
      while (i < queue.size() && queue[i] == kNobody) {
        queue[i] = queue.back();
        queue.pop_back();
      }
    }
  }

  // Returns whether the thread stays where it was. `origin` is the length of that queue.
  bool turn(int id, uint32_t signal, int retcode, size_t& origin) {
    const int parent = threads_[id].parent;
    calls.push_back({id, signal, retcode, starting_, running_, waiting_});
    Step last = follow_script(id);
    if (last.action == kYield && signal == syncthread_signal_NULL) return true;
    if (last.action == kYield) {
      run_[parent != kNobody ? 1 : 0].push_back(id);
      ++running_;
    } else if (begin_wait(id, last)) {
      ++waiting_;
    } else if (last.action != kExit) {
      calls.push_back({id, syncthread_signal_ABORT, 0, starting_, running_, waiting_});
      last = {kExit, syncrun_returncode_ABORT};
    }
    --origin;
    if (last.action == kExit && parent != kNobody) {
      turn(parent, syncthread_signal_WAKEUP, last.operand, waiting_);
    }
    return false;
  }

  // Returns the step that ends the call.
  Step follow_script(int id) {
    last_started_ = kNobody;
    for (Thread& thread = threads_[id]; thread.next < thread.script.size();) {
      const Step step = thread.script[thread.next++];
      const int action = step.action;
      if (action != kStart && action != kSignalEvent && action != kSignalFirst &&
          action != kSignalAll) {
        return step;
      }
      perform(step);
    }
    return {kYield, 0};
  }

  bool begin_wait(int id, Step step) {
    if (step.action == kAwaitChild && last_started_ != kNobody) {
      threads_[last_started_].parent = id;
    } else if (step.action == kAwaitEvent && events_[step.operand] == kNobody) {
      events_[step.operand] = id;
    } else if (step.action == kAwaitList) {
      lists_[step.operand].push_back(id);
    } else {
      return false;
    }
    return true;
  }

  std::vector<Thread> threads_;
  Queue started_, by_list_, by_event_;
  std::array<Queue, 2> run_;
  std::array<Queue, kListCount> lists_;
  std::array<int, kEventCount> events_{};
  int last_started_ = kNobody;
  size_t starting_ = 0, running_ = 0, waiting_ = 0;
};

#endif  // TESTS_THREADIMP_PERSONALITY_SYNCRUN_MODEL_H_
