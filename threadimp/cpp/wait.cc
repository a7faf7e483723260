// The calls of the C++ API that concern only the calling thread.

#include <threadimp.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <exception>
#include <string>
#include <system_error>
#include <threadimp/locals.hpp>
#include <threadimp/thread.hpp>
#include <threadimp/wait.hpp>
#include <utility>

#include "threadimp/scheduler/exiting.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/startup.h"

namespace threadimp {

namespace {

// The waits of a cancelled thread fail without switching, so one that swallows Cancelled and tries
// again would keep every other thread from running. It is made to sleep now and then.
[[noreturn]] void throw_cancelled() {
  constexpr uint64_t kThrowsPerPause = 64;
  constexpr uint64_t kThrowsBeforeWarning = 100 * kThrowsPerPause;
  constexpr int64_t kPause = 1000;
  static constinit thread_local struct {
    uint64_t at_switch = 0;
    uint64_t in_turn = 0;
    uint64_t in_loops = 0;
  } throws;

  if (sched::may_wait()) {
    const internal::Scheduler& scheduler = *internal::this_scheduler;
    if (std::exchange(throws.at_switch, scheduler.switches) != scheduler.switches)
      throws.in_turn = 0;
    if (++throws.in_turn % kThrowsPerPause == 0) {
      if ((throws.in_loops += kThrowsPerPause) == kThrowsBeforeWarning) {
        sched::warn("threadimp::Cancelled",
                    "thread %u keeps catching it and waiting again, and so cannot end; a catch "
                    "(...) must throw it on",
                    scheduler.current->id);
      }
      sched::park(nullptr, sched::State::kTime, sched::deadline_after(kPause), {},
                  sched::Interruptible::kNo);
    }
  }
  throw Cancelled();
}

}  // namespace

void detail::throw_error(int error, const char* call) {
  if (error == ECANCELED) throw_cancelled();
  throw std::system_error(error, std::generic_category(), call);
}

void detail::ensure_scheduler() {
  if (internal::this_scheduler != nullptr) return;
  if (const int error = sched::ensure_initialised()) throw_error(error, "Thread_Module_Init");
  internal::watch_for_exit();
}

void detail::refuse_local_words(const void* object, std::size_t size, const char* call) {
  const internal::Scheduler* scheduler = internal::this_scheduler;
  if (scheduler == nullptr || !internal::is_swapped(scheduler->current)) return;
  for (size_t offset = 0; offset + sizeof(uintptr_t) <= size; offset += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, static_cast<const char*>(object) + offset, sizeof word);
    if (internal::in_swapped_frames(*scheduler, word)) {
      throw std::system_error(EFAULT, std::generic_category(),
                              std::string(call) +
                                  ": a pointer or reference to a local of a swapped thread cannot "
                                  "go to another thread; pass or capture it by value");
    }
  }
}

void run() {
  detail::ensure_scheduler();
  if (const int error = Thread_Run()) detail::throw_error(error, "threadimp::run");
}

void this_thread::yield() {
  detail::ensure_scheduler();
  sched::yield();
}

void this_thread::sleep_for(Deadline deadline) {
  detail::ensure_scheduler();
  const int result = detail::persist(
      deadline, [](int64_t timeout) { return Thread_Sleep(timeout < 0 ? INT64_MAX : timeout); });
  detail::succeeded(result, "threadimp::this_thread::sleep_for");
}

bool this_thread::cancelled() { return sched::is_initialised() && Thread_Cancelled() != 0; }

void this_thread::throw_if_cancelled() {
  if (cancelled() && std::uncaught_exceptions() == 0) throw_cancelled();
}

}  // namespace threadimp
