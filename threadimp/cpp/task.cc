#include "threadimp/cpp/task.h"

#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <system_error>
#include <threadimp/thread.hpp>
#include <utility>

#include "threadimp/cpp/failure.h"
#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"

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

std::exception_ptr& exception_of(Task* task) {
  return *std::launder(static_cast<std::exception_ptr*>(room_of(task)));
}

[[gnu::noinline]] void pass_on_exception(Task* task) {
  const std::exception_ptr exception = std::move(exception_of(task));
  std::destroy_at(&exception_of(task));
  if (!task->joined && (task->scope == nullptr || !task->scope->take_exception(exception))) {
    terminate_with(exception);
  }
}

// Disposes of what no one can claim any more.
[[gnu::always_inline]] inline void clear(Task* task) {
  destroy_call(task);
  const Outcome outcome = std::exchange(task->outcome, Outcome::kNone);
  if (outcome == Outcome::kResult) task->type.destroy_result(room_of(task));
  if (outcome == Outcome::kException) pass_on_exception(task);
}

// What is destroyed from here on may wait, and could not pass Cancelled on.
void end_call(Task* task) {
  set_flag(task->running, internal::kShielded, true);
  destroy_call(task);
}

// The exception takes the place of the call.
[[gnu::noinline]] void keep_exception(Task* task) {
  std::exception_ptr exception = internal::caught_failure("a thread");
  end_call(task);
  ::new (room_of(task)) std::exception_ptr(std::move(exception));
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
  end_call(task);
}

void end_task(void* address) {
  auto* task = static_cast<Task*>(address);
  // Its scope may go on as soon as it is removed, so whatever may wait comes first.
  destroy_call(task);
  if (task->references.is_last()) clear(task);
  if (task->scope != nullptr) task->scope->remove(task);
  task->running = nullptr;
  release(task);
}

[[gnu::cold, gnu::noinline]] void prepare_for_tasks() {
  ensure_scheduler();
  internal::watch_for_exit();
  internal::this_scheduler->end_task = end_task;
}

ThreadImp* create_thread(Task* task, const Thread_Options& options) {
  const auto address = reinterpret_cast<intptr_t>(task);
  const auto room = reinterpret_cast<intptr_t>(room_of(task));
  const bool is_plain = options.name == nullptr && options.stack_bytes == 0 &&
                        options.priority == THREAD_PRIORITY_DEFAULT && options.flags == 0;
  return is_plain ? Thread_Create(run_task, address, room, 0)
                  : Thread_Create_With(&options, run_task, address, room, 0);
}

// These two are apart from their callers, whose usual case then needs no frame.

[[gnu::noinline]] void destroy(Task* task) {
  clear(task);
  if (task->scope != nullptr) task->scope->release();
  const TaskType& type = task->type;
  if (is_overaligned(type)) return ::operator delete(task, std::align_val_t{type.alignment});
  ::operator delete(task);
}

[[gnu::noinline]] void join_in_general(Task* task, bool needs_result) {
  wait_for(task, {});
  if (std::exchange(task->joined, true)) {
    throw std::system_error(EINVAL, std::generic_category(),
                            "threadimp::Thread::join: the thread has been joined already");
  }
  if (task->outcome == Outcome::kException) std::rethrow_exception(exception_of(task));
  if (task->outcome == Outcome::kNone && needs_result) {
    throw std::system_error(ECANCELED, std::generic_category(),
                            "threadimp::Thread::join: the thread ended without a result");
  }
}

void require(const Task* task, const char* call) {
  if (task == nullptr) {
    throw std::system_error(EINVAL, std::generic_category(),
                            std::string(call) + ": the handle is empty");
  }
}

}  // namespace

Task* new_task(const TaskType& type) {
  const size_t size = room_offset(type) + std::max(type.size, sizeof(std::exception_ptr));
  void* block = is_overaligned(type) ? ::operator new(size, std::align_val_t{type.alignment})
                                     : ::operator new(size);
  return ::new (block) Task(type);
}

void* room_of(Task* task) noexcept {
  return reinterpret_cast<char*>(task) + room_offset(task->type);
}

void adopt_call(Task* task) noexcept { task->has_call = true; }

void start(Task* task, const Thread_Options* options, ScopeState* scope) {
  const internal::Scheduler* scheduler = internal::this_scheduler;
  if (scheduler == nullptr || scheduler->end_task == nullptr) prepare_for_tasks();
  if (scope != nullptr) scope->check_open();
  ThreadImp* thread = create_thread(task, *options);
  if (thread == nullptr) throw_error(errno, "threadimp::spawn");
  thread->extras.set_task(task);
  task->running = thread;
  task->references.retain_unshared();
  if (scope != nullptr) scope->add(task);
}

void retain(Task* task) noexcept {
  if (task != nullptr) task->references.retain();
}

void release(Task* task) noexcept {
  if (task != nullptr && task->references.release()) destroy(task);
}

bool wait_for(Task* task, Deadline deadline) {
  constexpr const char* kCall = "threadimp::Thread::join";
  require(task, kCall);
  return acquire<await_end>(task, deadline, kCall);
}

void join(Task* task, bool needs_result) {
  if (!is_joinable(task) || task->running != nullptr || task->outcome != Outcome::kResult) {
    return join_in_general(task, needs_result);
  }
  task->joined = true;
}

void cancel(Task* task) {
  if (ThreadImp* thread = thread_of(task)) Thread_Cancel(thread);
}

bool is_joinable(const Task* task) noexcept { return task != nullptr && !task->joined; }

ThreadImp* thread_of(const Task* task) noexcept {
  return task == nullptr ? nullptr : task->running;
}

}  // namespace threadimp::detail
