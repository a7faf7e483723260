// The threads of Rex or of a descendant of it: main is one of them, each has a record that
// serves as its handle, and they live on the kernel thread that initialised the personality.

#ifndef THREADIMP_PERSONALITY_COMMON_THREAD_TABLE_H_
#define THREADIMP_PERSONALITY_COMMON_THREAD_TABLE_H_

#include <cerrno>
#include <cstddef>
#include <list>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "threadimp/personality/common/deadlock.h"
#include "threadimp/personality/common/package.h"
#include "threadimp/personality/common/scheduling.h"
#include "threadimp/personality/common/semaphores.h"
#include "threadimp/personality/common/settings.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/startup.h"

namespace threadimp::personality {

// Added to every requested stack: glibc needs far more than the libraries of 1990 did.
constexpr size_t kStackReserve = 128 << 10;

// The part of its stack that a thread created with `stack_bytes` may use. Below it is the
// package's own reserve. A swapped thread's is settled only when it starts, and gets its lane.
inline std::span<char> stack_of(const ThreadImp* thread, int stack_bytes) {
  const size_t bytes = stack_bytes + kStackReserve;
  return {thread->cb.StackOrigin - bytes, bytes};
}

// For a pointer that another thread will use.
inline void refuse_swapped_local(const char* call, const char* name, const void* pointer) {
  if (in_swapped_frames(pointer)) {
    fault(call, "%s points into the frames of a swapped thread, which are away while it waits",
          name);
  }
}

// The base of a personality's record, which also has `static constexpr const char* kInitCall`,
// `void on_join()` and `void on_end()`. The last is called however the thread ends, and must not
// switch.
template <typename Record>
struct TableEntry {
  ThreadImp* thread = nullptr;      // Null once it has ended.
  ThreadImp* background = nullptr;  // A background thread that is about to act on this one.
  typename std::list<Record>::iterator place;

 private:
  friend Record;
  TableEntry() = default;
};

template <typename Record>
class ThreadTable {
 public:
  // Clients use the handle of a thread that has just finished, so this many outlive their threads.
  static constexpr size_t kRecordsKept = 1024;

  static bool started() { return instance_ != nullptr; }

  // Initialises the package if need be, and makes the caller a member with that priority. Timers
  // and descriptors wait until no thread of priority 1 or more is ready, unless `policy` says
  // otherwise. Null if out of memory.
  static Record* start(int priority, SwitchHook hook, PollPolicy policy) {
    const char* call = Record::kInitCall;
    if (instance_ == nullptr) {
      const bool swapped = wants_swapped_threads(call);
      if (ensure_initialised() != 0) return nullptr;
      if (sched::create_key(&key_, end) != 0) fault(call, "no per-thread key is left");
      try {
        instance_ = new ThreadTable(swapped);  // Never destroyed: static destructors may need it.
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
      owner_.require(call);
    }
    ThreadTable& table = get(call);
    if (table.destroyer_ == nullptr) {
      table.destroyer_ =
          start_background_thread(Urgency::kAtOnce, kStackReserve, destroy_doomed, nullptr);
      if (table.destroyer_ == nullptr) return nullptr;
    }
    Record* record = record_of(self());
    if (record == nullptr) record = table.adopt(self());
    if (record == nullptr) return nullptr;
    if (self() == master()) adopt_master();
    Thread_Set_Priority(nullptr, priority);
    add_switch_hook(hook);
    policy.idle_priority = 1;
    policy.on_deadlock = report_deadlock;
    set_poll_policy(policy);
    return record;
  }

  static ThreadTable& get(const char* call) {
    if (!owner_.is_callers()) [[unlikely]] {
      fault(call, started() ? "called on another kernel thread than %s was" : "called before %s",
            Record::kInitCall);
    }
    return *instance_;
  }

  static Thread_Key key() { return key_; }

  // Null for a thread that is no member.
  static Record* record_of(const ThreadImp* thread) {
    return static_cast<Record*>(data_of(thread, key_));
  }

  // Makes a member of any thread. Null if out of memory.
  Record* adopt(ThreadImp* thread) {
    if (ended_.size() >= kRecordsKept) {
      living_.splice(living_.begin(), ended_, ended_.begin());
      std::destroy_at(&living_.front());
      std::construct_at(&living_.front());
    } else {
      try {
        // A wait has no way to fail, so its memory is found now.
        semaphores_.reserve(living_.size() + ended_.size() + 1);
        living_.emplace_front();
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    }
    Record& record = living_.front();
    if (set_data(thread, key_, &record) != 0) {
      living_.pop_front();
      return nullptr;
    }
    record.thread = thread;
    record.place = living_.begin();
    record.on_join();
    return &record;
  }

  // The caller's record. A thread that the package created gets one when it first needs it.
  Record& caller(const char* call) {
    Record* record = record_of(self());
    if (record == nullptr) record = adopt(self());
    if (record == nullptr) fault(call, "out of memory");
    return *record;
  }

  // Queues a new member, whose record the caller fills in and then yields. Null if out of memory.
  Record* create(const char* call, int priority, int stack_bytes, Thread_Proc* proc) {
    if (stack_bytes < 0) fault(call, "the stack size is negative (%d)", stack_bytes);
    const Thread_Options options{sizeof options, nullptr,
                                 swapped_ ? 0 : stack_bytes + kStackReserve,
                                 clamp_priority(priority), 0};
    ThreadImp* thread = Thread_Create_With(&options, proc, 0, 0, 0);
    Record* record = thread != nullptr ? adopt(thread) : nullptr;
    if (record != nullptr) return record;
    if (thread != nullptr) kill(thread);
    errno = ENOMEM;
    return nullptr;
  }

  // Never switches: a thread that names itself runs on until its next reschedule, of any kind.
  void destroy(Record& record) {
    if (record.thread == nullptr) return;
    if (record.thread != self()) return semaphores_.kill(record.thread);
    doomed_ = &record;
    if (is_waiting(destroyer_)) resume_background_thread(destroyer_);
  }

  // Starts `proc`, in a background thread that takes its turn at the caller's priority. It is
  // called off if the record's thread ends first. False if out of memory.
  static bool start_background_for(Record& record, Thread_Proc* proc) {
    record.background = start_background_thread(Urgency::kInTurn, kStackReserve, proc, &record);
    return record.background != nullptr;
  }

  // What such a thread does first, with its first argument.
  static Record& background_begins(intptr_t argument) {
    Record& record = *reinterpret_cast<Record*>(argument);
    record.background = nullptr;
    return record;
  }

  Semaphores& semaphores() { return semaphores_; }
  std::list<Record>& living() { return living_; }

 private:
  explicit ThreadTable(bool swapped) : swapped_(swapped) {}

  static void destroy_doomed(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
    while (true) {
      if (instance_->doomed_ != nullptr) instance_->semaphores_.kill(instance_->doomed_->thread);
      park(nullptr, State::kSuspend, kForever, {}, Interruptible::kNo);
    }
  }

  static void end(void* value) {
    ThreadTable& table = *instance_;
    Record& record = *static_cast<Record*>(value);
    record.on_end();
    record.thread = nullptr;
    if (table.doomed_ == &record) table.doomed_ = nullptr;
    if (record.background != nullptr) kill(std::exchange(record.background, nullptr));
    table.ended_.splice(table.ended_.end(), table.living_, record.place);
    // The slack saves a trip through the heap when threads come and go in small batches.
    if (table.ended_.size() > kRecordsKept + 64) table.ended_.pop_front();
  }

  static inline constinit ThreadTable* instance_ = nullptr;
  static inline constinit Thread_Key key_ = 0;
  static inline constinit Owner owner_;

  bool swapped_;
  // Ends a thread that has named itself. It is made at the start, since that call cannot fail.
  ThreadImp* destroyer_ = nullptr;
  Record* doomed_ = nullptr;
  std::list<Record> living_;
  std::list<Record> ended_;  // Oldest first.
  Semaphores semaphores_;
};

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_THREAD_TABLE_H_
