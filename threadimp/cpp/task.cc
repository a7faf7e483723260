#include "threadimp/cpp/task.h"

#include <threadimp.h>

#include <cerrno>
#include <exception>
#include <new>
#include <string>
#include <system_error>
#include <threadimp/thread.hpp>
#include <utility>

#include "threadimp/cpp/failure.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"

namespace threadimp::detail {
namespace {

using Outcome = Task::Outcome;

size_t room_offset(const TaskType& type) {
  return (sizeof(Task) + type.alignment - 1) & ~(type.alignment - 1);
}

bool is_overaligned(const TaskType& type) {
  return type.alignment > __STDCPP_DEFAULT_NEW_ALIGNMENT__;
}

// With the exception current, so that the handler can describe it.
[[noreturn]] void terminate_with(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (...) {
    std::terminate();
  }
}

void destroy_call(Task* task) {
  if (std::exchange(task->has_call, false)) task->type.destroy_call(room_of(task));
}

// Disposes of what no one can claim any more.
void clear(Task* task) {
  destroy_call(task);
  const Outcome outcome = std::exchange(task->outcome, Outcome::kNone);
  if (outcome == Outcome::kResult) task->type.destroy_result(room_of(task));
  if (outcome == Outcome::kException && !task->joined &&
      (task->scope == nullptr || !task->scope->take_exception(task->exception))) {
    terminate_with(task->exception);
  }
}

[[gnu::noinline]] void keep_exception(Task* task) {
  task->exception = internal::caught_failure("a thread");
  task->outcome = Outcome::kException;
}

// This frame is under every C++ thread's own, so it holds as little as it can.
void run_task(intptr_t address, intptr_t room, intptr_t /*p3*/) {
  auto* task = reinterpret_cast<Task*>(address);
  try {
    task->type.run(reinterpret_cast<void*>(room));
    task->outcome = Outcome::kResult;
  } catch (const Cancelled&) {
    task->outcome = Outcome::kNone;
  } catch (...) {
    keep_exception(task);
  }
  // What is destroyed from here on may wait, and could not pass Cancelled on.
  Thread_Cancel_Shield(1);
  destroy_call(task);
}

void require(const Task* task, const char* call) {
  if (task == nullptr) {
    throw std::system_error(EINVAL, std::generic_category(),
                            std::string(call) + ": the handle is empty");
  }
}

}  // namespace

void Task::clean_up() {
  // Its scope may go on as soon as it is removed, so whatever may wait comes first.
  destroy_call(this);
  if (references.is_last()) clear(this);
  if (scope != nullptr) scope->remove(this);
  running = nullptr;
  release(this);
}

Task* new_task(const TaskType& type) {
  const size_t size = room_offset(type) + type.size;
  void* block = is_overaligned(type) ? ::operator new(size, std::align_val_t{type.alignment})
                                     : ::operator new(size);
  return ::new (block) Task(type);
}

void* room_of(Task* task) noexcept {
  return reinterpret_cast<char*>(task) + room_offset(task->type);
}

void adopt_call(Task* task) noexcept { task->has_call = true; }

void start(Task* task, const Thread_Options* options, ScopeState* scope) {
  ensure_scheduler();
  internal::watch_for_exit();
  if (scope != nullptr) scope->check_open();
  ThreadImp* thread = Thread_Create_With(options, run_task, reinterpret_cast<intptr_t>(task),
                                         reinterpret_cast<intptr_t>(room_of(task)), 0);
  if (thread == nullptr) throw_error(errno, "threadimp::spawn");
  if (const int error = Task::prepare(thread)) {
    sched::kill(thread);
    throw_error(error, "threadimp::spawn");
  }
  task->attach(thread);
  task->running = thread;
  task->references.retain_unshared();
  if (scope != nullptr) scope->add(task);
}

void retain(Task* task) noexcept {
  if (task != nullptr) task->references.retain();
}

void release(Task* task) noexcept {
  if (task == nullptr || !task->references.release()) return;
  clear(task);
  if (task->scope != nullptr) task->scope->release();
  const TaskType& type = task->type;
  task->~Task();
  if (is_overaligned(type)) return ::operator delete(task, std::align_val_t{type.alignment});
  ::operator delete(task);
}

bool wait_for(Task* task, Deadline deadline) {
  constexpr const char* kCall = "threadimp::Thread::join";
  require(task, kCall);
  const int result = persist(deadline, [=](int64_t timeout) {
    return task->running == nullptr ? 0 : Thread_Join(task->running, timeout);
  });
  return succeeded(result, kCall);
}

void join(Task* task, bool needs_result) {
  wait_for(task, {});
  if (std::exchange(task->joined, true)) {
    throw std::system_error(EINVAL, std::generic_category(),
                            "threadimp::Thread::join: the thread has been joined already");
  }
  if (task->outcome == Outcome::kException) std::rethrow_exception(task->exception);
  if (task->outcome == Outcome::kNone && needs_result) {
    throw std::system_error(ECANCELED, std::generic_category(),
                            "threadimp::Thread::join: the thread ended without a result");
  }
}

void cancel(Task* task) {
  if (ThreadImp* thread = thread_of(task)) Thread_Cancel(thread);
}

bool is_joinable(const Task* task) noexcept { return task != nullptr && !task->joined; }

ThreadImp* thread_of(const Task* task) noexcept {
  return task == nullptr ? nullptr : task->running;
}

}  // namespace threadimp::detail
