// The watchdog reads counts that a scheduler keeps anyway, so a switch does nothing for it.

#include "threadimp/debug/stall.h"

#include <fcntl.h>
#include <pthread.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string>
#include <string_view>

#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/sample.h"
#include "threadimp/debug/symbols.h"
#include "threadimp/debug/text.h"
#include "threadimp/poller/sys.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {
namespace {

using internal::Scheduler;

// A stall is so many looks that find no change, and not a time: a process that has been stopped and
// continued has not stalled.
constexpr int kLooksPerLimit = 4;

// A field that its owner may be writing.
template <typename Value>
[[gnu::no_sanitize_thread]] Value peek(const Value& field) {
  return *static_cast<const volatile Value*>(&field);
}

// What changes whenever a thread waits or yields, even to itself.
struct Progress {
  uint64_t switches = 0;
  uint64_t choices = 0;
  int32_t until_tick = 0;
  bool is_idle = true;

  bool operator==(const Progress&) const = default;
};

// The master is free to do as it likes while no thread needs the processor, and inside another
// event loop it is there that the scheduler is idle.
bool is_masters_own_time(const Scheduler& scheduler) {
  const ThreadImp* master = scheduler.master;
  if (peek(scheduler.current) != peek(scheduler.unthreaded)) return false;
  if (peek(scheduler.embedded)) return true;
  if (peek(master->cb.LinkNext) != &master->cb) return false;
  internal::ReadyQueue ready;
  read_foreign(&scheduler.ready, &ready, sizeof ready);
  for (uint8_t level = 0; level < internal::kUrgentLevel; ++level) {
    if (ready.first_of(level) != nullptr && ready.first_of(level) != master) return false;
  }
  internal::ThreadCounts counts;
  read_foreign(&scheduler.counts, &counts, sizeof counts);
  return counts.living() == 0 || peek(scheduler.poll_times.gap_began) == 0;
}

Progress progress_of(const Scheduler& scheduler) {
  return {peek(scheduler.switches), peek(scheduler.poll_times.choices), peek(scheduler.until_tick),
          peek(scheduler.poll_times.is_blocked) || is_masters_own_time(scheduler)};
}

// The thread may end at any moment, and its memory go.
std::string running_thread_of(const Scheduler& scheduler) {
  const ThreadImp* running = peek(scheduler.current);
  ThreadImp thread{};
  internal::ThreadData data;
  std::string name;
  if (read_foreign(running, &thread, sizeof thread) && thread.extras.has_data() &&
      read_foreign(&thread.extras.data(), &data, sizeof data) && data.name != nullptr) {
    char byte = 0;
    while (name.size() < THREAD_NAME_MAX && read_foreign(data.name + name.size(), &byte, 1) &&
           byte != '\0') {
      name += byte;
    }
  }
  std::string text = running == scheduler.master ? "the master" : "thread ";
  if (running != scheduler.master) text += std::to_string(thread.id);
  if (QuotedName quoted; !name.empty()) text.append(" ").append(quote(name, quoted));
  return text;
}

struct Watched {
  Watched* next = nullptr;
  Scheduler* scheduler = nullptr;  // Null while it is not in the list.
  Subject subject;
  Progress seen;
  int unchanged_looks = 0;
};

// The lock guards all of these, and is held during a look.
constinit std::mutex mutex;
constinit Watched* first_watched = nullptr;
constinit int64_t limit = 0;  // In microseconds.
constinit int report_fd = STDERR_FILENO;
constinit uint64_t watchdog = 0;  // The number of the one that should be running, or 0.
constinit uint64_t watchdogs_started = 0;

constinit thread_local Watched own;

std::string describe_stall(const Watched& watched) {
  const Scheduler& scheduler = *watched.scheduler;
  const auto lasts = [&] { return progress_of(scheduler) == watched.seen; };
  const std::string thread = running_thread_of(scheduler);
  if (!lasts()) return {};
  ParkedStack::forget_code();
  std::array<uintptr_t, kReportedFrames> room;
  const auto [frames, is_blocked] = take_sample(watched.subject, room, lasts);

  std::string text = "nonstop-gthread: stall: ";
  text.append(thread).append(" has held kernel thread ").append(std::to_string(watched.subject.id));
  text.append(" for ").append(std::to_string(limit / 1000)).append(" ms, and ");
  if (frames.empty()) return text.append(lasts() ? "gives no backtrace\n" : "has just let go\n");
  text.append(is_blocked ? "is blocked\n" : "is running\n");
  FrameText line;
  list_frames(
      frames, [&](uintptr_t frame) { return describe_frame(frame, Names::kDemangled, line); },
      [&](std::string_view piece) { text += piece; });
  return text;
}

std::string look() {
  std::string reports;
  for (Watched* watched = first_watched; watched != nullptr; watched = watched->next) {
    const Progress now = progress_of(*watched->scheduler);
    if (now.is_idle || now != watched->seen) {
      watched->seen = now;
      watched->unchanged_looks = 0;
    } else if (watched->unchanged_looks < kLooksPerLimit &&
               ++watched->unchanged_looks == kLooksPerLimit) {
      try {
        reports += describe_stall(*watched);
      } catch (const std::bad_alloc&) {
        reports.clear();
      }
    }
  }
  return reports;
}

// It ends when there is nothing to watch, so that it never keeps a process alive.
void* run_watchdog(void* number) {
  std::unique_lock lock(mutex);
  while (watchdog == reinterpret_cast<uintptr_t>(number)) {
    const std::string reports = look();
    const int fd = report_fd;
    const timespec pause = sched::to_timespec(sched::add_microseconds(0, limit / kLooksPerLimit));
    lock.unlock();
    write_text(fd, reports);
    sys::nanosleep(&pause, nullptr);
    lock.lock();
  }
  return nullptr;
}

// Returns 0 or an errno value. Any earlier one ends when it next wakes.
int start_watchdog() {
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  int error = pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t thread{};
  if (error == 0) {
    error = pthread_create(&thread, &attributes, run_watchdog,
                           reinterpret_cast<void*>(++watchdogs_started));
  }
  pthread_attr_destroy(&attributes);
  if (error != 0) return error;
  pthread_setname_np(thread, "gthread-stalls");
  watchdog = watchdogs_started;
  return 0;
}

void in_child_of_fork() {
  watchdog = 0;
  first_watched = nullptr;
  if (own.scheduler != nullptr) {
    own = {.scheduler = own.scheduler, .subject = Subject::self(), .seen = {}};
    first_watched = &own;
    own.scheduler->slow_reasons |= internal::kNewRun;
  }
  mutex.unlock();
}

// These two are called under the lock.

int keep_watchdog() { return watchdog != 0 || limit <= 0 ? 0 : start_watchdog(); }

int watch() {
  // A scheduler that still has threads outlives its kernel thread.
  static thread_local const struct StopWithKernelThread {
    ~StopWithKernelThread() { stop_watching_for_stalls(); }
  } stopping;
  if (own.scheduler == nullptr) {
    own = {first_watched, internal::this_scheduler, Subject::self(), {}, 0};
    first_watched = &own;
  }
  return keep_watchdog();
}

// Not under the lock, which a fork takes inside the one that this takes.
bool prepare() {
  static const bool follows_forks =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, in_child_of_fork) == 0;
  return follows_forks && gthread::unwinder::Stack::prepare();
}

int64_t limit_from_environment() {
  const char* setting = secure_getenv("GTHREAD_STALL_MS");
  const std::string_view text = setting == nullptr ? "" : setting;
  uint32_t milliseconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), milliseconds);
  if (!text.empty() && (error != std::errc() || end != text.end())) {
    internal::fault("GTHREAD_STALL_MS",
                    "unknown value \"%.100s\"; use a number of milliseconds, or 0 for no reports",
                    setting);
  }
  return int64_t{milliseconds} * 1000;
}

// Then the environment no longer counts.
constinit std::atomic<bool> was_called = false;

}  // namespace

bool watch_for_stalls_if_asked() {
  const int64_t asked = was_called ? 0 : limit_from_environment();
  if (!was_called && asked == 0) return true;
  if (!prepare()) return false;
  const std::lock_guard lock(mutex);
  if (!was_called) limit = asked;
  return limit == 0 || watch() == 0;
}

void stop_watching_for_stalls() {
  if (own.scheduler == nullptr) return;
  const std::lock_guard lock(mutex);
  Watched** link = &first_watched;
  while (*link != &own) link = &(*link)->next;
  *link = own.next;
  own.scheduler = nullptr;
  if (first_watched == nullptr) watchdog = 0;
}

void resume_stall_watch() {
  if (own.scheduler == nullptr) return;
  const std::lock_guard lock(mutex);
  keep_watchdog();
}

}  // namespace threadimp::debug

int Thread_Report_Stalls(int64_t limit, int fd) {
  namespace debug = threadimp::debug;
  threadimp::internal::scheduler(__func__);
  if (limit != 0 && limit < 1000) return EINVAL;
  if (limit != 0 && fcntl(fd, F_GETFD) < 0) return EBADF;
  if (!debug::prepare()) return ENOMEM;
  const std::lock_guard lock(debug::mutex);
  debug::was_called = true;
  debug::limit = limit;
  debug::report_fd = fd;
  // The old one may be in a long pause.
  debug::watchdog = 0;
  return limit == 0 ? 0 : debug::watch();
}
