// What stands behind a C++ Thread and Scope.

#ifndef THREADIMP_CPP_TASK_H_
#define THREADIMP_CPP_TASK_H_

#include <threadimp.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <threadimp/thread.hpp>

#include "threadimp/cpp/failure.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/sync/ref_count.h"

namespace threadimp::detail {

// The class keeps the name that exported symbols contain.
using ScopeState = Family;

// One block holds this, and after it a room for the callable and its result or exception. Each
// handle has a reference, and so has the thread until it ends, in whatever way.
class Task {
 public:
  enum class Outcome : uint8_t { kNone, kResult, kException };

  explicit Task(const TaskType& type) : type(type) {}

  bool has_call = false;
  bool joined = false;
  Outcome outcome = Outcome::kNone;
  internal::RefCount references;
  const TaskType& type;
  ThreadImp* running = nullptr;
  ScopeState* scope = nullptr;
  Task* older_sibling = nullptr;
  Task* younger_sibling = nullptr;
};

static_assert(sizeof(Task) == 48, "with a callable of one word, it takes 64 bytes of the heap");

// A scope's state. Its handles and its tasks each have a reference.
class Family {
 public:
  void retain() { references_.retain(); }
  void release() {
    if (references_.release()) delete this;
  }

  // Throws if there may be no new child.
  void check_open();
  void add(Task* child);
  void remove(Task* child);

  // False if the scope has gone, and cannot take it.
  bool take_exception(const std::exception_ptr& exception);
  void throw_any_exception() { failure_.throw_if_any(); }
  void drop_any_exception() { failure_.drop(); }

  void cancel();
  [[nodiscard]] bool is_cancelled() const { return cancelled_; }

  // One wait after another, until there is no child or one fails.
  int wait(Deadline deadline);

  void close() { closed_ = true; }
  [[nodiscard]] size_t size() const { return size_; }

  Compiler compiler = Compiler::kUnknown;

 private:
  internal::RefCount references_;
  sched::Owner owner_;
  Task* oldest_ = nullptr;
  Task* youngest_ = nullptr;
  size_t size_ = 0;
  internal::FirstFailure failure_{"a child of a threadimp::Scope"};
  int joiners_ = 0;
  bool cancelled_ = false;
  bool closed_ = false;
};

}  // namespace threadimp::detail

#endif  // THREADIMP_CPP_TASK_H_
