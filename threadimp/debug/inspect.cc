// The counters, and the description of each thread.

#include <threadimp.h>

#include <cstddef>

#include "threadimp/debug/wait_names.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace internal = threadimp::internal;
namespace sched = threadimp::sched;
using internal::Scheduler;
using internal::State;

namespace {

const char* state_name(const Scheduler& scheduler, const ThreadImp* thread) {
  if (internal::has_ended(thread)) return "ended";
  if (internal::is_waiting(thread)) return "waiting";
  return thread == scheduler.current ? "running" : "ready";
}

// A sync object begins with its queue, and a join names its thread.
const void* awaited_object(const ThreadImp* thread) {
  if (!internal::is_waiting(thread) || thread->state == State::kDescriptor) return nullptr;
  const bool names_thread = thread->state == State::kThread && thread->wait_data.joined != nullptr;
  return names_thread ? static_cast<const void*>(thread->wait_data.joined) : thread->queue;
}

}  // namespace

void Thread_Get_Counters(Thread_Counters* counters, size_t size) {
  Scheduler& scheduler = internal::scheduler(__func__);
  const undertaker::BlockPool& blocks = scheduler.undertaker.blocks();
  const undertaker::StackPool& stacks = scheduler.undertaker.stacks();
  const internal::PollTimes& times = scheduler.poll_times;
  internal::write_report(
      Thread_Counters{.threads = scheduler.counts.living(),
                      .created = scheduler.counts.created - scheduler.counts.background_created,
                      .reaped = scheduler.counts.buried - scheduler.counts.background_buried,
                      .switches = scheduler.switches,
                      .bytes_copied = scheduler.bytes_copied(),
                      .bytes_held = blocks.bytes_in_use() + stacks.bytes_in_use(),
                      .bytes_pooled = blocks.pooled_bytes() + stacks.pooled_bytes(),
                      .polls = times.polls,
                      .time_between_polls = static_cast<uint64_t>(times.total_gaps) / 1000,
                      .longest_between_polls = static_cast<uint64_t>(times.longest_gap) / 1000},
      counters, size);
}

void Thread_Get_Info(const ThreadImp* thread, Thread_Info* info, size_t size) {
  const Scheduler& scheduler = internal::scheduler(__func__);
  thread = internal::handle_or_caller(thread, __func__);
  const GThread_CB_Template& cb = thread->cb;
  const bool has_frames = !internal::has_ended(thread) && thread != scheduler.master;
  internal::write_report(
      Thread_Info{.id = thread->id,
                  .name = internal::name_of(thread),
                  .state = state_name(scheduler, thread),
                  .waits_for = internal::what_ends(thread->state),
                  .object = awaited_object(thread),
                  .timeout = sched::timeout_until(scheduler.timers.deadline_of(thread)),
                  .live_bytes = has_frames ? static_cast<size_t>(cb.StackUsed) : 0,
                  .stack_bytes = GTHREAD_STATIC(&cb) ? static_cast<size_t>(cb.StackSize) : 0,
                  .fd = thread->state == State::kDescriptor ? thread->wait_data.descriptor.fd : -1,
                  .priority = internal::priority_of(thread->level)},
      info, size);
}

ThreadImp* Thread_Next(const ThreadImp* thread) {
  Scheduler& scheduler = internal::scheduler(__func__);
  if (thread != nullptr) {
    internal::check_handle(scheduler, thread, __func__);
    if (internal::has_ended(thread)) internal::fault(__func__, "the thread has ended");
  }
  GThread_CB main = &scheduler.master->cb;
  for (GThread_CB cb = thread != nullptr ? thread->cb.ThreadNext : main->ThreadNext; cb != main;
       cb = cb->ThreadNext) {
    ThreadImp* next = internal::thread_of(cb);
    if (!internal::has_ended(next) && !has(next, internal::kBackground)) return next;
  }
  return nullptr;
}
