#include "threadimp/debug/timeline.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <new>
#include <string_view>
#include <utility>

#include "threadimp/debug/text.h"
#include "threadimp/debug/trace_file.h"
#include "threadimp/debug/wait_names.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::debug {
namespace {

using internal::Scheduler;
using sched::Deadline;

class Timeline {
 public:
  Timeline(Scheduler& scheduler, TraceFile& file) : scheduler_(scheduler), file_(file) {
    start_turn();
  }

  void start_turn() {
    turn_start_ = sched::monotonic_now();
    copied_before_turn_ = scheduler_.bytes_copied();
  }

  // The events are written when the scheduler is about to block, and so before a signal ends an
  // idle server; and often enough otherwise for a crash to lose few.
  void end_turn() {
    const Deadline now = sched::monotonic_now();
    put_turn(scheduler_.current, now);
    if (scheduler_.ready.empty() || used_ + kLongestEvent > buffer_.size() ||
        now - last_flush_ > kLongestDelay) {
      flush();
      last_flush_ = now;
    }
  }

  void flush() {
    if (used_ > 0 && !file_.append({buffer_.data(), std::exchange(used_, 0)})) stopped_ = true;
  }

  [[nodiscard]] bool has_stopped() const { return stopped_; }

  // What has happened so far is the parent's to write.
  void after_fork() {
    used_ = 0;
    process_ = getpid();
    kernel_thread_ = gettid();
    start_turn();
  }

 private:
  static constexpr size_t kLongestEvent = sizeof(QuotedName) + 300;
  static constexpr Deadline kLongestDelay = 100'000'000;

  void put(std::string_view text) { used_ += text.copy(&buffer_[used_], text.size()); }

  void put(uint64_t number) {
    used_ = std::to_chars(&buffer_[used_], buffer_.end(), number).ptr - buffer_.data();
  }

  void put_microseconds(Deadline nanoseconds) {
    put(nanoseconds / 1000);
    // The leading 1 keeps the zeros, and gives way to the point.
    put(1000 + (nanoseconds % 1000));
    buffer_[used_ - 4] = '.';
  }

  void put_name(const ThreadImp* thread) {
    if (const char* name = internal::name_of(thread); *name != '\0') {
      return put(quote(name, quoted_));
    }
    if (thread == scheduler_.master) return put(R"("master")");
    put(R"("thread )"), put(thread->id), put("\"");
  }

  void put_turn(const ThreadImp* thread, Deadline end) {
    put(",\n"), put(R"({"ph":"X","name":)"), put_name(thread);
    put(R"(,"pid":)"), put(process_);
    put(R"(,"tid":)"), put(kernel_thread_);
    put(R"(,"ts":)"), put_microseconds(turn_start_);
    put(R"(,"dur":)"), put_microseconds(end - turn_start_);
    put(R"(,"args":{"id":)"), put(thread->id);
    put(R"(,"bytes_copied":)"), put(scheduler_.bytes_copied() - copied_before_turn_);
    put(R"(,"then":")");
    if (internal::is_waiting(thread)) {
      put("waits for "), put(internal::what_ends(thread->state));
    } else {
      put(internal::has_ended(thread) ? "ends" : "is ready");
    }
    put(R"("}})");
  }

  Scheduler& scheduler_;
  TraceFile& file_;
  pid_t process_ = getpid();
  pid_t kernel_thread_ = gettid();
  Deadline turn_start_ = 0;
  Deadline last_flush_ = 0;
  uint64_t copied_before_turn_ = 0;
  QuotedName quoted_{};
  bool stopped_ = false;  // The file takes no more.
  size_t used_ = 0;
  std::array<char, 64 << 10> buffer_{};
};

constinit thread_local Timeline* timeline = nullptr;

// A scheduler outlives exit, and the end of its kernel thread if it still has threads.
struct EndWithKernelThread {
  ~EndWithKernelThread() { end_timeline(); }
};

void in_child_of_fork() {
  if (timeline != nullptr) timeline->after_fork();
}

}  // namespace

bool start_timeline_if_asked(Scheduler& scheduler) {
  try {
    TraceFile* file = TraceFile::of_process();
    if (file == nullptr) return true;
    static const bool follows_forks = pthread_atfork(nullptr, nullptr, in_child_of_fork) == 0;
    if (!follows_forks) return false;
    timeline = new Timeline(scheduler, *file);
  } catch (const std::bad_alloc&) {
    return false;
  }
  static thread_local const EndWithKernelThread ending;
  scheduler.slow_reasons |= internal::kObserved;
  return true;
}

bool is_tracing() { return timeline != nullptr && !timeline->has_stopped(); }

void end_timeline() {
  if (is_tracing()) {
    // A deadlock's exit comes between two turns.
    if (internal::this_scheduler->current->state == internal::State::kReady) timeline->end_turn();
    timeline->flush();
  }

  delete std::exchange(timeline, nullptr);
}

void note_end_of_turn() { timeline->end_turn(); }

void note_start_of_turn() { timeline->start_turn(); }

}  // namespace threadimp::debug
