#include "porting/guardian/processes/keeper.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "gthread/memory/memcheck.h"
#include "porting/guardian/messaging/birth.h"

// The keeper, and the program until its exec, run in the creator's memory with the creator's
// thread-local variables. So they keep to bare system calls, which nothing intercepts. They may
// fail, and so set errno, only while the creator waits for kStarted.
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))

namespace guardian {

// clone, by the name that the sanitizers leave alone.
int bare_clone(int (*body)(void*), void* stack, int flags, void* argument, ...) __asm__("__clone");

namespace {

constexpr std::size_t kStackBytes = 16 << 10;
constexpr int kStopSignal = 64;  // The last real-time signal, which can carry a value.

// The kernel's forms, which are not the C library's.
using SignalSet = std::uint64_t;
struct SignalAction {
  void (*handler)(int);
  unsigned long flags;
  void* restorer;
  SignalSet mask;
};

struct Plan {
  const char* path;
  char* const* arguments;
  char* const* environment;
  int descriptors[3];  // The channel is first.
  bool dies_with_creator;
  int folder;
  int standard_files[3];
};

BARE void send_report(int channel, const Report& report) {
  syscall(SYS_sendto, channel, &report, sizeof(report), MSG_NOSIGNAL, nullptr, 0);
}

BARE void send_number(int channel, Report::Kind kind, int number) {
  Report report{};
  report.kind = kind;
  report.number = number;
  send_report(channel, report);
}

BARE void await_creator(int channel) {
  char byte = 0;
  syscall(SYS_read, channel, &byte, 1);
}

BARE void write_own_pid(char* digits) {
  long pid = syscall(SYS_getpid);
  for (int i = Birth::kPidDigits; i-- > 0; pid /= 10) digits[i] = static_cast<char>('0' + pid % 10);
}

BARE SignalSet set_signal_mask(SignalSet mask) {
  SignalSet old = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof(mask));
  return old;
}

// No handler of the creator's may run here. What it ignores stays ignored, as after any exec.
BARE void reset_signal_actions() {
  const SignalAction by_default{};
  for (int signal = 1; signal < NSIG; ++signal) {
    SignalAction old{};
    syscall(SYS_rt_sigaction, signal, &by_default, &old, sizeof(SignalSet));
    if (old.handler == SIG_IGN && signal != SIGCHLD) {
      syscall(SYS_rt_sigaction, signal, &old, nullptr, sizeof(SignalSet));
    }
  }
}

BARE int become_program(void* argument) {
  const Plan& plan = *static_cast<const Plan*>(argument);
  write_own_pid(plan.environment[0] + Birth::kPidOffset);
  for (const int fd : plan.descriptors) syscall(SYS_fcntl, fd, F_SETFD, 0);
  for (int fd = 0; fd < 3; ++fd) {
    if (plan.standard_files[fd] >= 0) syscall(SYS_dup3, plan.standard_files[fd], fd, 0);
  }
  if (plan.dies_with_creator) syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  set_signal_mask(0);
  if (plan.folder < 0 || syscall(SYS_fchdir, plan.folder) == 0) {
    syscall(SYS_execve, plan.path, plan.arguments, plan.environment);
  }
  send_number(plan.descriptors[0], Report::kFailed, errno);
  return 1;
}

BARE void note_stopper(Report& report) {
  const SignalSet wanted = SignalSet{1} << (kStopSignal - 1);
  SignalSet pending = 0;
  syscall(SYS_rt_sigpending, &pending, sizeof(pending));
  if ((pending & wanted) == 0) return;
  siginfo_t info;
  syscall(SYS_rt_sigtimedwait, &wanted, &info, nullptr, sizeof(wanted));
  if (info.si_code != SI_QUEUE) return;
  const auto value = reinterpret_cast<std::uintptr_t>(info.si_value.sival_ptr);
  report.stopper = value / 2;
  report.stopper_user = info.si_uid;
  report.stop.abends = static_cast<short>(value % 2);
}

// All its signals stay blocked.
BARE int keep(void* argument) {
  alignas(16) static char program_stack[kStackBytes];
  const Plan& plan = *static_cast<const Plan*>(argument);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  syscall(SYS_prctl, PR_SET_NAME, "guardian-keeper");
  reset_signal_actions();
  write_own_pid(plan.environment[0] + Birth::kKeeperOffset);
  const pid_t program = bare_clone(become_program, program_stack + kStackBytes,
                                   CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
  if (program < 0) {
    send_number(plan.descriptors[0], Report::kFailed, errno);
    return 0;
  }
  // Its copies would keep the creator's files open.
  constexpr int kChannel = 0;
  syscall(SYS_dup3, plan.descriptors[0], kChannel, 0);
  closefrom(kChannel + 1);
  send_number(kChannel, Report::kStarted, program);

  await_creator(kChannel);
  Report report{};
  rusage used;
  syscall(SYS_wait4, program, &report.number, 0, &used);
  report.kind = Report::kEnded;
  report.cpu_microseconds = ((used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1'000'000) +
                            used.ru_utime.tv_usec + used.ru_stime.tv_usec;
  note_stopper(report);
  send_report(kChannel, report);
  // If it ended now, it would itself be a zombie for as long as the creator is busy.
  await_creator(kChannel);
  return 0;
}

}  // namespace

pid_t Keeper::start(Program program) {
  stack_ = std::make_unique_for_overwrite<char[]>(kStackBytes);
  Plan plan{program.path,
            program.arguments,
            program.environment,
            {program.channel.get(), program.handed_over[0], program.handed_over[1]},
            program.dies_with_creator,
            program.folder,
            {program.standard_files[0], program.standard_files[1], program.standard_files[2]}};
  // Valgrind lets only threads share memory. A copy serves as well, but takes longer to make.
  const int flags = gthread::tools::memcheck::is_present() ? 0 : CLONE_VM | CLONE_UNTRACED;
  const SignalSet mask = set_signal_mask(~SignalSet{0});
  pid_ = bare_clone(keep, stack_.get() + kStackBytes, flags, &plan);
  pid_t result = pid_ < 0 ? -errno : -EAGAIN;
  program.channel.close();
  int error = 0;
  for (Report report = *receive(0); report.kind != Report::kLost; report = *receive(0)) {
    if (report.kind == Report::kFailed) result = -(error = report.number);
    if (report.kind != Report::kStarted) continue;
    if (error == 0) result = report.number;
    break;
  }
  set_signal_mask(mask);
  return result;
}

// Nothing if no report has come, and the flags say not to wait.
std::optional<Report> Keeper::receive(int flags) {
  for (Report report{};;) {
    const long size = syscall(SYS_recvfrom, channel(), &report, sizeof(report), flags | MSG_TRUNC,
                              nullptr, nullptr);
    if (size < 0 && flags != 0 && errno == EAGAIN) return std::nullopt;
    if (size <= 0) {
      report.kind = Report::kLost;
      return report;
    }
    // A program that knows nothing of Guardian might write anything here.
    if (size != sizeof(report)) continue;
    if (report.kind != Report::kStopping) return report;
    if (report.stop.text_length >= 0 && report.stop.text_length <= kMaxTerminationText) {
      last_words_ = report.stop;
    }
  }
}

void Keeper::watch() const { syscall(SYS_sendto, channel(), "", 1, MSG_NOSIGNAL, nullptr, 0); }

Keeper::~Keeper() {
  if (pid_ < 0) return;
  shutdown(channel(), SHUT_WR);
  while (syscall(SYS_wait4, pid_, nullptr, __WCLONE, nullptr) < 0 && errno == EINTR) {
  }
}

void Keeper::announce_stop(pid_t keeper, std::uint64_t stopper, bool abends) {
  const std::uintptr_t value = (2 * stopper) + (abends ? 1 : 0);
  sigqueue(keeper, kStopSignal, {.sival_ptr = reinterpret_cast<void*>(value)});
}

}  // namespace guardian
