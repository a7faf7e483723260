// The dump on a signal. A handler may find the scheduler's lists half changed, so it only sends a
// notify. But a thread that never switches is a common reason to ask, so it reports that itself.

#include "threadimp/debug/dump_signal.h"

#include <fcntl.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>

#include "gthread/memory/pages.h"
#include "gthread/unwinder/unwinder.h"
#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/registry.h"
#include "threadimp/debug/text.h"
#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::debug {

using sched::Notifier;

// What the handler reads. Any other model might allocate on first use.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::atomic<Notifier*> listener = nullptr;

namespace {

constinit std::atomic<int> dump_fd = -1;

void dump(void* /*context*/) { Thread_Dump(dump_fd); }

// A scheduler that has a notifier is not released with its kernel thread, so this goes first.
struct StopWithKernelThread {
  ~StopWithKernelThread() { stop_listening_for_dumps(); }
};

bool listen() {
  static thread_local const StopWithKernelThread stopping;
  if (listener == nullptr) listener = new (std::nothrow) Notifier(dump, nullptr);
  return listener != nullptr;
}

intptr_t report_running(void* context) {
  const internal::Scheduler& scheduler = *internal::this_scheduler;
  const ThreadImp* thread = scheduler.current;
  QuotedName quoted;
  const std::string_view name = quote(internal::name_of(thread), quoted);
  std::array<char, sizeof quoted + 100> line;
  if (thread == scheduler.master) {
    std::snprintf(line.data(), line.size(),
                  "nonstop-gthread: kernel thread %d is running the master\n", gettid());
  } else {
    std::snprintf(line.data(), line.size(),
                  "nonstop-gthread: kernel thread %d is running #%u %.*s\n", gettid(), thread->id,
                  static_cast<int>(name.size()), name.data());
  }
  write_text(dump_fd, line.data());
  return write_backtrace(dump_fd, *static_cast<const ucontext_t*>(context));
}

// The handler may be on a small stack.
void report_running_on_new_stack(void* context) {
  char* stack =
      gthread::internal::map_pages(kBacktraceStackBytes, gthread::internal::Placement::kAnywhere);
  if (stack == nullptr) return;
  gthread::arch::call_on_stack(report_running, context, stack + kBacktraceStackBytes);
  gthread::internal::unmap_pages(stack, kBacktraceStackBytes);
}

void pass_to_other_schedulers(int number) {
  for (const SchedulerEntry* entry = first_scheduler(); entry != nullptr; entry = entry->next) {
    const pid_t kernel_thread = entry->kernel_thread;
    if (kernel_thread != 0 && kernel_thread != gettid()) tgkill(getpid(), kernel_thread, number);
  }
}

void on_signal(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  // One that was sent to a single kernel thread is for that one alone.
  if (info->si_code != SI_TKILL) pass_to_other_schedulers(number);
  if (Notifier* own = listener) {
    if (internal::this_scheduler->current->state == internal::State::kReady) {
      report_running_on_new_stack(context);
    }
    own->notify();
  }
  errno = saved_errno;
}

int catch_signal(int number, int fd) {
  constexpr std::array kUnfit{SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  struct sigaction action{};
  if (std::ranges::count(kUnfit, number) > 0 || sigaction(number, nullptr, &action) != 0) {
    return EINVAL;
  }
  if (fcntl(fd, F_GETFD) < 0) return EBADF;
  if (!gthread::unwinder::Stack::prepare()) return ENOMEM;
  if (!listen()) return ENOMEM;
  dump_fd = fd;
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  return sigaction(number, &action, nullptr) == 0 ? 0 : EINVAL;
}

// 0 for none.
int signal_from_environment() {
  const char* setting = secure_getenv("GTHREAD_DUMP");
  std::string_view name = setting == nullptr ? "" : setting;
  if (name.empty()) return 0;
  if (name.starts_with("SIG")) name.remove_prefix(3);
  if (name == "USR1") return SIGUSR1;
  if (name == "USR2") return SIGUSR2;
  if (name == "QUIT") return SIGQUIT;
  internal::fault("GTHREAD_DUMP", "unknown value \"%.100s\"; use USR1, USR2 or QUIT", setting);
}

}  // namespace

bool listen_for_dumps_if_asked() {
  if (dump_fd >= 0) return listen();
  const int number = signal_from_environment();
  return number == 0 || catch_signal(number, STDERR_FILENO) != ENOMEM;
}

void stop_listening_for_dumps() { delete listener.exchange(nullptr); }

}  // namespace threadimp::debug

int Thread_Dump_On_Signal(int number, int fd) {
  threadimp::internal::scheduler(__func__);
  return threadimp::debug::catch_signal(number, fd);
}
