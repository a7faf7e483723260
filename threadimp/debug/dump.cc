// The calls of <threadimp/backtrace.h> that report on threads.

#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <map>
#include <new>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "threadimp/debug/backtrace.h"
#include "threadimp/debug/backtrace_table.h"
#include "threadimp/debug/symbols.h"
#include "threadimp/debug/text.h"
#include "threadimp/scheduler/scheduler.h"

namespace threadimp::debug {
namespace {

using Backtrace = BacktraceTable::Backtrace;
using internal::Scheduler;

// Where the client called from: the running thread's backtrace starts there.
struct Caller {
  const void* return_address;
  const char* stack_tip = gthread::arch::stack_pointer();
};

// The unwinder and the demangler need more stack than a static thread may have.
template <typename Work>
int with_ample_stack(Work work) {
  const int saved_errno = errno;
  const intptr_t error = sched::call_on_master_stack(
      [](void* argument) -> intptr_t {
        ParkedStack::forget_code();
        try {
          return (*static_cast<Work*>(argument))();
        } catch (const std::bad_alloc&) {
          return ENOMEM;
        }
      },
      &work);
  errno = saved_errno;
  return static_cast<int>(error);
}

Frames frames_of(const ThreadImp* thread, Caller caller, Frames room) {
  if (internal::has_ended(thread)) return {};
  if (thread == internal::this_scheduler->current) {
    return unwind_caller(caller.return_address, room);
  }
  return ParkedStack(thread).unwind(room);
}

// Looking up a name reads a symbol table, so it is done once for each address.
class FrameLister {
 public:
  void list(std::span<const uintptr_t> frames, std::ostream& out) {
    list_frames(
        frames, [&](uintptr_t frame) { return describe(frame); },
        [&](std::string_view piece) { out << piece; });
  }

  // Which way the scheduler took to a switch says nothing of the thread, and would split a group.
  std::span<const uintptr_t> without_scheduler(std::span<const uintptr_t> frames) {
    constexpr std::array kOwn{"threadimp::internal::", "threadimp::personality::",
                              "threadimp::sched::", "threadimp::io::", "threadimp::debug::"};
    const auto is_innermost_in = [&](const char* scope) {
      return describe(frames[0]).starts_with(scope);
    };
    // A backtrace that was cut short must keep the length that says so.
    if (frames.size() == kReportedFrames) return frames;
    while (frames.size() > 1 && std::ranges::any_of(kOwn, is_innermost_in)) {
      frames = frames.subspan(1);
    }
    return frames;
  }

 private:
  std::string_view describe(uintptr_t frame) {
    std::string& line = lines_[frame];
    if (FrameText text; line.empty()) line = describe_frame(frame, Names::kDemangled, text);
    return line;
  }

  std::map<uintptr_t, std::string> lines_;
};

// A stream that reports a lack of memory, and writes numbers alike in every locale.
std::ostringstream plain_stream() {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.exceptions(std::ios::badbit);
  return out;
}

struct Report : Thread_Info {
  bool joins = false;  // Then the object is a thread.
};

// Threads that have the same state and backtrace.
struct Group {
  static constexpr size_t kNamed = 8;

  const Backtrace* backtrace = nullptr;
  size_t count = 0;
  size_t live_bytes = 0;
  bool share_object = true;
  std::vector<Report> oldest;

  void add(const Report& info) {
    if (count++ < kNamed) oldest.push_back(info);
    live_bytes += info.live_bytes;
    share_object = share_object && info.object == oldest[0].object && info.fd == oldest[0].fd;
  }
};

class Dump {
 public:
  Dump(const Scheduler& scheduler, Caller caller) : scheduler_(scheduler), caller_(caller) {}

  std::string text() {
    out_ << "nonstop-gthread: kernel thread " << gettid() << " has " << scheduler_.counts.living()
         << (scheduler_.counts.living() == 1 ? " thread\n" : " threads\n");
    if (const ThreadImp* master = scheduler_.master; !internal::has_ended(master)) {
      const Report info = info_of(master);
      out_ << "\nThe master";
      if (*info.name != '\0') out_ << ' ' << quote(info.name, quoted_);
      write_state(info, true);
      out_ << '\n';
      lister_.list(*backtrace_of(master), out_);
    }
    for (const Group& group : gather()) write_group(group);
    return std::move(out_).str();
  }

 private:
  Report info_of(const ThreadImp* thread) const {
    Report info{};
    Thread_Get_Info(thread, &info, sizeof(Thread_Info));
    info.joins = thread->state == internal::State::kThread && thread->wait_data.joined != nullptr;
    if (thread == scheduler_.current) {
      // The scheduler may have borrowed the master stack to ask for this dump.
      const size_t bytes = thread->cb.StackOrigin - caller_.stack_tip;
      if (info.stack_bytes == 0 || bytes <= info.stack_bytes) info.live_bytes = bytes;
    }
    return info;
  }

  const Backtrace* backtrace_of(const ThreadImp* thread) {
    const Backtrace* whole = whole_backtrace_of(thread);
    const Backtrace*& shown = shown_for_[whole];
    if (shown == nullptr) shown = table_.add(lister_.without_scheduler(*whole));
    return shown;
  }

  const Backtrace* whole_backtrace_of(const ThreadImp* thread) {
    if (thread != scheduler_.current) return table_.add_parked(thread);
    std::array<uintptr_t, kReportedFrames> room;
    return table_.add(frames_of(thread, caller_, room));
  }

  // The odd ones out are the likeliest to matter, so they come first.
  std::vector<Group> gather() {
    std::vector<Group> groups;
    std::map<std::tuple<const Backtrace*, const char*, const char*>, size_t> indexes;
    for (ThreadImp* thread = Thread_Next(nullptr); thread != nullptr;
         thread = Thread_Next(thread)) {
      const Report info = info_of(thread);
      const Backtrace* backtrace = backtrace_of(thread);
      const auto [entry, is_new] =
          indexes.try_emplace({backtrace, info.state, info.waits_for}, groups.size());
      if (is_new) groups.emplace_back().backtrace = backtrace;
      groups[entry->second].add(info);
    }
    std::ranges::sort(
        groups, {}, [](const Group& group) { return std::pair(group.count, group.oldest[0].id); });
    return groups;
  }

  void write_object(const Report& info) {
    if (info.fd >= 0) {
      out_ << ' ' << info.fd;
    } else if (info.joins) {
      out_ << " #" << static_cast<const ThreadImp*>(info.object)->id;
    } else if (info.object != nullptr) {
      out_ << ' ' << info.object;
    }
  }

  void write_state(const Report& info, bool with_object) {
    out_ << ' ' << info.state;
    if (info.waits_for != nullptr) out_ << " for " << info.waits_for;
    if (with_object) write_object(info);
  }

  void write_group(const Group& group) {
    out_ << '\n' << group.count << (group.count == 1 ? " thread" : " threads");
    write_state(group.oldest[0], group.share_object);
    out_ << ", " << group.live_bytes << " live bytes\n ";
    for (const Report& info : group.oldest) {
      out_ << (&info == group.oldest.data() ? " #" : ", #") << info.id;
      if (*info.name != '\0') out_ << ' ' << quote(info.name, quoted_);
      if (!group.share_object && (info.object != nullptr || info.fd >= 0)) {
        out_ << " on";
        write_object(info);
      }
      if (info.timeout >= 0) out_ << " (" << info.timeout << " us left)";
    }
    if (group.count > Group::kNamed) out_ << " and " << group.count - Group::kNamed << " more";
    out_ << '\n';
    lister_.list(*group.backtrace, out_);
  }

  const Scheduler& scheduler_;
  Caller caller_;
  BacktraceTable table_;
  std::map<const Backtrace*, const Backtrace*> shown_for_;
  FrameLister lister_;
  QuotedName quoted_{};
  std::ostringstream out_ = plain_stream();
};

}  // namespace
}  // namespace threadimp::debug

namespace debug = threadimp::debug;
namespace internal = threadimp::internal;

// Each stays a call of its own, so that it has a return address to start from.

[[gnu::noinline]] size_t Thread_Backtrace(const ThreadImp* thread, void** addresses,
                                          size_t capacity) {
  thread = internal::handle_or_caller(thread, __func__);
  const debug::Caller caller{__builtin_return_address(0)};
  size_t depth = 0;
  debug::with_ample_stack([&] {
    const debug::Frames room(reinterpret_cast<uintptr_t*>(addresses), capacity);
    for (const uintptr_t frame : debug::frames_of(thread, caller, room)) {
      const uintptr_t return_address = frame + 1;
      std::memcpy(static_cast<void*>(&addresses[depth++]), &return_address, sizeof return_address);
    }
    return 0;
  });
  return depth;
}

[[gnu::noinline]] int Thread_Write_Backtrace(const ThreadImp* thread, int fd) {
  thread = internal::handle_or_caller(thread, __func__);
  const debug::Caller caller{__builtin_return_address(0)};
  return debug::with_ample_stack([&] {
    std::array<uintptr_t, debug::kReportedFrames> room;
    std::ostringstream out = debug::plain_stream();
    debug::FrameLister lister;
    lister.list(lister.without_scheduler(debug::frames_of(thread, caller, room)), out);
    return debug::write_text(fd, out.view());
  });
}

[[gnu::noinline]] int Thread_Dump(int fd) {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  const debug::Caller caller{__builtin_return_address(0)};
  return debug::with_ample_stack(
      [&] { return debug::write_text(fd, debug::Dump(scheduler, caller).text()); });
}

[[gnu::noinline]] char* Thread_Dump_Text() {
  const internal::Scheduler& scheduler = internal::scheduler(__func__);
  const debug::Caller caller{__builtin_return_address(0)};
  char* text = nullptr;
  debug::with_ample_stack([&] {
    text = strdup(debug::Dump(scheduler, caller).text().c_str());
    return 0;
  });
  if (text == nullptr) errno = ENOMEM;
  return text;
}
