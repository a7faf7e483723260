// One thread's wait for the first of several things.

#ifndef THREADIMP_SCHEDULER_SELECTION_H_
#define THREADIMP_SCHEDULER_SELECTION_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "threadimp/scheduler/cleanup.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::internal {

// Each kind of case can be tried, which gives its result or this:
constexpr int kMustWait = -1;

// Then it can be armed, which gives 0, an errno value, or this if it may no longer have to wait:
constexpr int kTryAgain = -2;

// A branch stands in the queue of each thing. Whoever would hand something to a branch claims it
// first, and only one claim succeeds, so exactly one case is carried out.
class Selection final : public Cleanup {
 public:
  // A place in a queue that other kernel threads serve.
  class Remote {
   public:
    virtual ~Remote() = default;

    // Leaves the queue, and sets the branch's result.
    virtual void withdraw() = 0;
  };

  struct Branch {
    explicit Branch(Selection* owner) : selection(owner) {}

    // Each is false if the selection has ended otherwise. The second is for any kernel thread,
    // which must then have the selection woken.
    bool claim();
    bool claim_remotely();

    // In place of arming the watch. It takes `place` over.
    void share_with(Remote* place);

    Selection* selection;
    std::unique_ptr<std::byte[]> heap_item;
    std::unique_ptr<Remote> remote;
    sched::Watch watch{fired, this};

    // What the thread copies if this branch wins with a result of 0. `to` may be in its frames.
    struct {
      void* to = nullptr;
      const void* from = nullptr;
      size_t size = 0;
    } delivery;

    int result = 0;
    uint32_t close_count = 0;  // A descriptor's, when the wait began.
  };

  // For the running thread. Null if out of memory.
  static std::unique_ptr<Selection> create(size_t count);
  ~Selection() { std::destroy(branches_.begin(), branches_.end()); }
  static void operator delete(void* block) { ::operator delete(block); }

  // These two are for a queue whose only watches are branches.

  // The first waiter that still wants to be served, or null. The caller must wake it.
  static ThreadImp* claim_first(WaitQueue& queue) {
    if (queue.empty() || !has(queue.head, kWatch)) [[likely]] {
      return queue.head;
    }
    return claim_past_watches(queue);
  }

  // Removes from the front those whose threads have been woken otherwise, and have yet to run.
  static void drop_stale(WaitQueue& queue);

  Branch& operator[](size_t index) { return branches_[index]; }

  // Returns what sched::park does.
  int wait(sched::Expiry expiry);

  // Must follow any arming, with or without a wait. Returns the index of the branch that has won,
  // after making its delivery, or else the count.
  size_t settle();

  void wake();
  [[nodiscard]] bool is_decided() const { return winner_.load() != nullptr; }

 private:
  explicit Selection(size_t count);

  static void fired(void* context, int result);
  static ThreadImp* claim_past_watches(WaitQueue& queue);

  bool decide(Branch* winner);
  void withdraw();
  void clean_up() override;

  std::span<Branch> branches_;             // They follow this object, in one allocation.
  std::atomic<Branch*> winner_ = nullptr;  // One past the last, once none may win.
  bool is_shared_ = false;
};

}  // namespace threadimp::internal

#endif  // THREADIMP_SCHEDULER_SELECTION_H_
