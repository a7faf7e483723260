// A signal would give a blocked poll or sleep EINTR, so a blocked kernel thread is unwound from
// what /proc says of it. A running one may block at any moment, so it is not sent a signal directly
// either: a timer on its processor time raises one, which Linux does on its way back to user code.

#include "threadimp/debug/sample.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "threadimp/poller/sys.h"

namespace threadimp::debug {
namespace {

// The handler may have interrupted the unwinder, or be on a small stack. So it only leaves its
// registers here, and holds still for a while.
enum class Stage { kUnwanted, kWanted, kCopying, kHeld };
constinit std::atomic<Stage> stage = Stage::kUnwanted;
constinit std::atomic<pid_t> wanted_id = 0;
constinit ucontext_t interrupted{};

void pause_briefly() {
  const timespec millisecond{.tv_sec = 0, .tv_nsec = 1'000'000};
  sys::nanosleep(&millisecond, nullptr);
}

void hold_still(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr int kMostPauses = 250;
  Stage expected = Stage::kWanted;
  if (gettid() != wanted_id || !stage.compare_exchange_strong(expected, Stage::kCopying)) return;
  const int saved_errno = errno;
  interrupted.uc_mcontext = static_cast<const ucontext_t*>(context)->uc_mcontext;
  stage = Stage::kHeld;
  for (int count = 0; count < kMostPauses && stage == Stage::kHeld; ++count) pause_briefly();
  errno = saved_errno;
}

struct sigaction action_of(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return action;
}

// 0 if there is none to spare. Programs count up from SIGRTMIN, so this counts down.
int own_signal() {
  static const int chosen = [] {
    struct sigaction ours{};
    ours.sa_sigaction = hold_still;
    ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigfillset(&ours.sa_mask);
    sigset_t blocked;  // For sigwait or a signalfd, perhaps, unless all are.
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (const int avoided : {1, -1}) {
      for (int number = SIGRTMAX; number >= SIGRTMIN; --number) {
        if (sigismember(&blocked, number) != avoided && action_of(number).sa_handler == SIG_DFL &&
            sigaction(number, &ours, nullptr) == 0) {
          return number;
        }
      }
    }
    return 0;
  }();
  return chosen;
}

// While it exists, the subject will stop in the handler when it has run a little more.
class Trap {
 public:
  explicit Trap(Subject subject) {
    // The program may have taken the signal since.
    if (own_signal() == 0 || action_of(own_signal()).sa_sigaction != hold_still) return;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = own_signal();
    event._sigev_un._tid = subject.id;
    timer_t timer{};
    if (timer_create(subject.processor_clock, &event, &timer) != 0) return;
    timer_ = timer;
    wanted_id = subject.id;
    stage = Stage::kWanted;
    // A timer that is due as it is set would fire from here, at a moment of no one's choosing.
    const itimerspec soon{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = 100'000}};
    timer_settime(timer, 0, &soon, nullptr);
  }
  Trap(const Trap&) = delete;
  Trap& operator=(const Trap&) = delete;

  ~Trap() {
    if (timer_) timer_delete(*timer_);
    Stage seen = stage;
    while (seen == Stage::kCopying || !stage.compare_exchange_weak(seen, Stage::kUnwanted)) {
      seen = stage;
    }
  }

 private:
  std::optional<timer_t> timer_;
};

// "running"; or a system call's number and arguments, or -1, and then the stack pointer and the
// next instruction. Empty if it cannot be read.
std::string system_call_of(pid_t id) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/syscall", id);
  const int fd = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return {};
  const ssize_t length = sys::read(fd, text.data(), text.size());
  sys::close(fd);
  return {text.data(), length < 0 ? 0 : static_cast<size_t>(length)};
}

Frames unwind_if_blocked(pid_t id, Frames room) {
  const std::string call = system_call_of(id);
  std::vector<uintptr_t> words;
  std::istringstream fields(call);
  fields.imbue(std::locale::classic());
  for (uintptr_t word = 0; fields >> std::hex >> word;) words.push_back(word);
  if (words.size() < 3) return {};
  const uintptr_t instruction = words.back() - (call.starts_with("-1") ? 0 : 1);
  const Frames frames = unwind_blocked(instruction, words[words.size() - 2], room);
  return system_call_of(id) == call ? frames : Frames{};
}

}  // namespace

Subject Subject::self() {
  Subject subject{.id = gettid()};
  pthread_getcpuclockid(pthread_self(), &subject.processor_clock);
  sigset_t own;
  sigemptyset(&own);
  if (own_signal() != 0) sigaddset(&own, own_signal());
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
  return subject;
}

Sample take_sample(Subject subject, Frames room, const std::function<bool()>& is_wanted) {
  constexpr int kMostTries = 1000;
  std::unique_ptr<Trap> trap;
  for (int tries = 0; tries < kMostTries && is_wanted(); ++tries) {
    const Frames blocked = unwind_if_blocked(subject.id, room);
    // Asked second, since the handler blocks too.
    if (stage == Stage::kHeld) {
      const Frames frames = unwind_interrupted(interrupted, room);
      return {is_wanted() ? frames : Frames{}};
    }
    if (!blocked.empty() && is_wanted()) return {blocked, true};
    if (!trap) trap = std::make_unique<Trap>(subject);
    pause_briefly();
  }
  return {};
}

}  // namespace threadimp::debug
