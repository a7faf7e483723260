// A task is a kernel thread. Wait must stop all of its LWPs and must work in threads that have no
// scheduler, so it blocks in the kernel and not in the package.

#include <dos/dos.h>
#include <exec/tasks.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <new>

#include "threadimp/personality/lwp/exec/forbid.h"
#include "threadimp/scheduler/interface.h"

namespace {

using threadimp::lwp::Forbidden;
using threadimp::sched::fault;

constexpr ULONG kSystemSignals = 0xFFFF;
constexpr LONG kSignalCount = 32;

// Reused but never freed, so that Signal needs no lock against the end of the task's thread.
struct TaskRecord : Task {
  sem_t wake_up;
};

// Under Forbid.
TaskRecord main_task;
List living_tasks;
List spare_tasks;

constinit thread_local TaskRecord* own_task = nullptr;

struct Retirement {
  ~Retirement() {
    const Forbidden forbidden;
    Remove(&own_task->tc_Node);
    AddTail(&spare_tasks, &own_task->tc_Node);
    own_task = nullptr;
  }
};

void enlist(TaskRecord& task, char* name) {
  task.tc_Node.ln_Type = NT_TASK;
  task.tc_Node.ln_Pri = 0;
  task.tc_Node.ln_Name = name;
  task.tc_SigAlloc = kSystemSignals;
  task.tc_UserData = nullptr;
  std::atomic_ref(task.tc_SigRecvd) = 0;
  AddTail(&living_tasks, &task.tc_Node);
}

void catch_control_c() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return;
  action.sa_handler = [](int /*number*/) { Signal(&main_task, SIGBREAKF_CTRL_C); };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

TaskRecord* make_task() {
  const Forbidden forbidden;
  if (living_tasks.lh_Head == nullptr) {
    NewList(&living_tasks);
    NewList(&spare_tasks);
    sem_init(&main_task.wake_up, 0, 0);
    enlist(main_task, program_invocation_short_name);
    catch_control_c();
  }
  if (gettid() == getpid()) return &main_task;

  auto* task = static_cast<TaskRecord*>(reinterpret_cast<Task*>(RemHead(&spare_tasks)));
  if (task == nullptr) {
    task = new (std::nothrow) TaskRecord{};
    if (task == nullptr) fault("FindTask", "there is no memory for the kernel thread's task");
    sem_init(&task->wake_up, 0, 0);
  }
  enlist(*task, nullptr);
  thread_local const Retirement retirement;
  return task;
}

TaskRecord& this_task() {
  if (own_task == nullptr) own_task = make_task();
  return *own_task;
}

}  // namespace

Task* FindTask(const char* name) {
  Task* own = &this_task();
  if (name == nullptr) return own;
  const Forbidden forbidden;
  return reinterpret_cast<Task*>(FindName(&living_tasks, name));
}

BYTE AllocSignal(LONG number) {
  Task& task = this_task();
  if (number == -1) number = kSignalCount - 1 - std::countl_one(task.tc_SigAlloc);
  if (number < 0 || number >= kSignalCount) return -1;
  const ULONG bit = 1U << number;
  if ((task.tc_SigAlloc & bit) != 0) return -1;
  task.tc_SigAlloc |= bit;
  SetSignal(0, bit);
  return static_cast<BYTE>(number);
}

void FreeSignal(LONG number) {
  // Programs also keep that -1 in a UBYTE.
  if (number == -1 || number == UINT8_MAX) return;
  if (number < 0 || number >= kSignalCount) fault(__func__, "there is no signal %d", number);
  this_task().tc_SigAlloc &= ~(1U << number) | kSystemSignals;
}

// Sequentially consistent, like Wait: either this sees the waiter, or the waiter sees the signal.
void Signal(Task* task, ULONG mask) {
  if (task == nullptr) fault(__func__, "the task is null");
  const ULONG fresh = mask & ~std::atomic_ref(task->tc_SigRecvd).fetch_or(mask);
  if ((std::atomic_ref(task->tc_SigWait) & fresh) != 0) {
    sem_post(&static_cast<TaskRecord*>(task)->wake_up);
  }
}

ULONG Wait(ULONG mask) {
  TaskRecord& task = this_task();
  const auto take = [&] { return std::atomic_ref(task.tc_SigRecvd).fetch_and(~mask) & mask; };
  ULONG taken = take();
  if (taken != 0) return taken;

  const int saved_errno = errno;
  const threadimp::lwp::Permitted permitted;
  std::atomic_ref(task.tc_SigWait) = mask;
  while ((taken = take()) == 0) sem_wait(&task.wake_up);
  std::atomic_ref(task.tc_SigWait) = 0;
  errno = saved_errno;
  return taken;
}

ULONG SetSignal(ULONG signals, ULONG mask) {
  const std::atomic_ref received(this_task().tc_SigRecvd);
  ULONG previous = received;
  while (!received.compare_exchange_weak(previous, (previous & ~mask) | (signals & mask))) {
  }
  return previous;
}
