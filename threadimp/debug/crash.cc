#include "threadimp/debug/crash.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>

#include "gthread/arch/arch.h"
#include "gthread/memory/pages.h"
#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/locals.h"
#include "threadimp/debug/overflow.h"

namespace threadimp::debug {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

constexpr size_t kLeastStackBytes = 2 * kBacktraceStackBytes;
constexpr size_t kMostStackBytes = 256 << 20;
constexpr size_t kGuardBytes = 64 << 10;

// Above its guard.
[[gnu::tls_model("initial-exec")]] constinit thread_local char* crash_stack = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local size_t crash_stack_bytes = 0;

namespace {

// A handler that the program installs later may pass signals on to the one that it replaced. So
// each time that we step in front of another, it is with a new function, and no loop can form.
constexpr size_t kLinks = 8;
constinit std::array<Action, kLinks> displaced{};
constinit size_t links_used = 0;
constinit std::atomic_flag claiming;

// A signal stack of the program's own is seldom large enough for a backtrace.
void call_with_room(auto report) {
  const auto tip = reinterpret_cast<uintptr_t>(gthread::arch::stack_pointer());
  if (crash_stack == nullptr ||
      tip - reinterpret_cast<uintptr_t>(crash_stack) < crash_stack_bytes) {
    return report();
  }
  // Another signal would start again from the top of that stack, over this handler's frames.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const auto call = [](void* function) -> intptr_t {
    (*static_cast<decltype(report)*>(function))();
    return 0;
  };
  gthread::arch::call_on_stack(call, &report, crash_stack + crash_stack_bytes);
}

bool explain(const siginfo_t& info, const ucontext_t& context) {
  if (info.si_code <= 0) return false;  // Sent, not caused.
  const uintptr_t overrun =
      reinterpret_cast<uintptr_t>(crash_stack) - reinterpret_cast<uintptr_t>(info.si_addr);
  if (crash_stack != nullptr && overrun - 1 < kGuardBytes) {
    sched::warn("stack overflow", "a signal handler has used up the signal stack of %zu bytes",
                crash_stack_bytes);
    return true;
  }
  if (const std::optional overflow = find_overflow(info, context)) {
    call_with_room([&] { report(*overflow, context); });
    return true;
  }
  if (const std::optional access = find_stray_access(static_cast<char*>(info.si_addr))) {
    call_with_room([&] { report(*access, context); });
    return true;
  }
  return false;
}

// On return the instruction faults again, so that a core file or a debugger shows the real place.
void die_on_return(const siginfo_t& info) {
  std::signal(SIGSEGV, SIG_DFL);
  if (info.si_code <= 0 || info.si_code == SI_KERNEL) std::raise(SIGSEGV);
}

void pass_on(Action& next, siginfo_t* info, void* context) {
  const Action action = next;
  if (action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) return die_on_return(*info);
  if ((action.sa_flags & SA_RESETHAND) != 0) next.sa_handler = SIG_DFL;
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(SIGSEGV, info, context);
  action.sa_handler(SIGSEGV);
}

template <size_t kLink>
void handle(int /*signal*/, siginfo_t* info, void* context) {
  if (explain(*info, *static_cast<ucontext_t*>(context))) return die_on_return(*info);
  pass_on(displaced[kLink], info, context);
}

constexpr auto kHandlers = []<size_t... kLink>(std::index_sequence<kLink...>) {
  return std::array<Handler, kLinks>{handle<kLink>...};
}(std::make_index_sequence<kLinks>());

void step_in_front() {
  Action present{};
  sigaction(SIGSEGV, nullptr, &present);
  if (std::ranges::count(kHandlers, present.sa_sigaction) > 0) return;
  // A test runner installs the same handler again for each case.
  size_t link = 0;
  while (link < links_used && displaced[link].sa_handler != present.sa_handler) ++link;
  if (link == kLinks) return;
  links_used = std::max(links_used, link + 1);
  displaced[link] = present;

  // With the signals blocked that the other handler expects to be.
  Action ours = present;
  ours.sa_sigaction = kHandlers[link];
  ours.sa_flags = (present.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &ours, nullptr);
}

bool is_turned_off() {
  const char* setting = secure_getenv("GTHREAD_CRASH_HANDLER");
  const std::string_view value = setting == nullptr ? "" : setting;
  if (value.empty() || value == "on" || value == "off") return value == "off";
  internal::fault("GTHREAD_CRASH_HANDLER", "unknown value \"%.100s\"; use on or off", setting);
}

// Every SA_ONSTACK handler of the program's moves to this stack, so it is as large as the one that
// they would have had. Only what is touched takes memory, but all of it counts against a limit.
size_t wanted_stack_bytes() {
  const auto [low, high] = gthread::internal::kernel_thread_stack();
  size_t bytes = std::min<size_t>(high - low, kMostStackBytes);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) bytes = std::min<size_t>(bytes, limit.rlim_cur / 128);
  }
  return gthread::internal::round_up(std::max(bytes, kLeastStackBytes),
                                     gthread::arch::page_bytes());
}

bool map_crash_stack(size_t bytes) {
  char* guard = gthread::internal::map_stack(kGuardBytes + bytes, kGuardBytes,
                                             gthread::internal::Placement::kAnywhere);
  if (guard == nullptr) return false;
  crash_stack = guard + kGuardBytes;
  crash_stack_bytes = bytes;
  return true;
}

void supply_signal_stack() {
  stack_t present{};
  sigaltstack(nullptr, &present);
  if ((present.ss_flags & SS_DISABLE) == 0) return;
  const stack_t ours{.ss_sp = crash_stack, .ss_flags = 0, .ss_size = crash_stack_bytes};
  sigaltstack(&ours, nullptr);
}

}  // namespace

void claim_crash_signal() {
  if (crash_stack == nullptr) return;
  supply_signal_stack();
  if (claiming.test_and_set()) return;  // Another kernel thread is doing the same.
  step_in_front();
  claiming.clear();
}

bool prepare_for_crashes() {
  if (is_turned_off()) return true;
  if (!map_crash_stack(wanted_stack_bytes()) && !map_crash_stack(kLeastStackBytes)) return false;
  note_master_stack();
  claim_crash_signal();
  return true;
}

void release_crash_stack() {
  char* stack = std::exchange(crash_stack, nullptr);
  if (stack == nullptr) return;
  stack_t present{};
  sigaltstack(nullptr, &present);
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  if (present.ss_sp == stack && sigaltstack(&none, nullptr) != 0) return;  // It is in use.
  gthread::internal::unmap_pages(stack - kGuardBytes, kGuardBytes + crash_stack_bytes);
}

}  // namespace threadimp::debug
