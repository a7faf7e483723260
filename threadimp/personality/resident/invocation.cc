// Invocations: each is one or more threads that share a copy of their program's globals.

#include <getopt.h>
#include <pthread.h>
#include <resident.h>
#include <threadimp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "threadimp/personality/resident/children.h"
#include "threadimp/personality/resident/image.h"
#include "threadimp/personality/resident/registry.h"
#include "threadimp/scheduler/interface.h"
#include "threadimp/scheduler/options.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/startup.h"

namespace sched = threadimp::sched;
namespace resident = threadimp::resident;

namespace {

// The per-thread datum of each thread of an invocation.
struct Member {
  Resident_Invocation* invocation;
  ThreadImp* thread;
  std::list<Member>::iterator place;
  bool ending = false;
  resident::ChildWait child_wait = {};
};

}  // namespace

struct Resident_Invocation {
  Resident_Invocation() { owner.require("Resident_Start"); }

  sched::WaitQueue waiters;
  mutable sched::Owner owner;
  resident::Entry* entry = nullptr;  // Null once it has ended.
  resident::Globals globals;
  std::list<Member> members;
  std::vector<std::string> arguments;
  std::vector<char*> argv;
  std::array<FILE*, 3> streams{};
  void (*clean_up)() = nullptr;
  int status = 0;
  bool detached = false;
  bool awaited = false;
  bool has_handle = true;  // False if only Resident_Run knows of it.
  bool forked = false;     // This process is a child that it made.
};

namespace {

Thread_Key member_key;
Thread_Key waiter_key;  // The invocation that a thread is waiting for.

Member* find_member() {
  if (!sched::is_initialised()) return nullptr;
  return static_cast<Member*>(sched::data_of(sched::self(), member_key));
}

Member& own_member() {
  Member* member = find_member();
  if (member == nullptr) {
    sched::fault("a resident program", "its code was called from outside an invocation");
  }
  return *member;
}

void bring_in_globals(ThreadImp* next) {
  if (auto* member = static_cast<Member*>(sched::data_of(next, member_key))) {
    member->invocation->entry->image.bring_in(member->invocation->globals);
  }
}

void on_thread_end(void* value) {
  Member& member = *static_cast<Member*>(value);
  Resident_Invocation* invocation = member.invocation;
  if (!std::exchange(member.ending, true)) {
    // Stays for one more round of destructors, because the program's own need its globals.
    sched::set_data(member.thread, member_key, &member);
    return bring_in_globals(member.thread);
  }
  if (invocation->members.size() == 1 && invocation->clean_up != nullptr) {
    sched::set_data(member.thread, member_key, &member);
    bring_in_globals(member.thread);
    invocation->clean_up();
    sched::set_data(member.thread, member_key, nullptr);
  }
  if (invocation->members.size() == 1 && invocation->forked) _exit(invocation->status);
  member.child_wait.abandon();
  invocation->members.erase(member.place);
  if (!invocation->members.empty()) return;
  invocation->entry->image.forget(invocation->globals);
  resident::release(*std::exchange(invocation->entry, nullptr));
  if (invocation->detached) {
    delete invocation;
  } else {
    sched::wake_all(invocation->waiters, 0);
  }
}

void on_waiter_killed(void* value) {
  auto* invocation = static_cast<Resident_Invocation*>(value);
  invocation->awaited = false;
  if (invocation->has_handle) return;
  Resident_Cancel(invocation);
  Resident_Detach(invocation);
}

// Takes in a thread that has not run yet, or null. If that fails, the thread is no more.
ThreadImp* enlist(Resident_Invocation& invocation, ThreadImp* thread) {
  if (thread == nullptr) return nullptr;
  std::list<Member>& members = invocation.members;
  try {
    Member& member = members.emplace_back(Member{&invocation, thread, {}});
    member.place = std::prev(members.end());
    if (sched::set_data(thread, member_key, &member) == 0) return thread;
    members.pop_back();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the same failure as above
  }
  Thread_Detach(thread);
  sched::kill(thread);
  errno = ENOMEM;
  return nullptr;
}

void end_invocation(int status) {
  Member& self = own_member();
  if (self.invocation->forked) _exit(status);
  std::list<Member>& members = self.invocation->members;
  self.invocation->status = status & 0xFF;
  members.splice(members.begin(), members, self.place);
  while (members.size() > 1) sched::kill(members.back().thread);
  Thread_Terminate();
}

constexpr Resident_Host kHost{
    .end = end_invocation,
    .create_with =
        [](const Thread_Options* options, Thread_Proc* proc, intptr_t p1, intptr_t p2,
           intptr_t p3) {
          return enlist(*own_member().invocation, Thread_Create_With(options, proc, p1, p2, p3));
        },
    .create_static =
        [](size_t bytes, Thread_Proc* proc, intptr_t p1, intptr_t p2, intptr_t p3) {
          return enlist(*own_member().invocation, Thread_Create_Static(bytes, proc, p1, p2, p3));
        },
    .close_stream =
        [](FILE* stream) {
          const bool lent = std::ranges::count(own_member().invocation->streams, stream) > 0;
          return lent ? std::fflush(stream) : std::fclose(stream);
        },
    .options = {&optind, &opterr, &optopt, &optarg, getopt_long, getopt_long_only},
    .is_inside =
        [](const Resident_Program* program) {
          const Member* member = find_member();
          return member != nullptr && &member->invocation->entry->image.program() == program;
        },
    .on_end = [](void (*clean_up)()) { own_member().invocation->clean_up = clean_up; },
    .end_thread =
        [] {
          if (own_member().invocation->members.size() > 1) Thread_Terminate();
        },
    .await_child = [](pid_t child) { return own_member().child_wait.await(child); },
    .abandon_child = resident::abandon_child};

void run_main(intptr_t /*p1*/, intptr_t /*p2*/, intptr_t /*p3*/) {
  Resident_Invocation& invocation = *own_member().invocation;
  invocation.entry->image.program().start(&kHost, invocation.streams.data(),
                                          static_cast<int>(invocation.arguments.size()),
                                          invocation.argv.data());
}

void mark_forked() {
  if (const Member* member = find_member()) member->invocation->forked = true;
}

// The program's own exit never gets here.
void report_real_exit() {
  const Member* member = find_member();
  if (member == nullptr || member->invocation->forked) return;
  sched::warn(
      "a resident program", "%s called a function outside it that called exit, which ends the host",
      member->invocation->arguments.empty() ? "it" : member->invocation->arguments[0].c_str());
}

// What a failure leaves undone is tried again at the next call.
int prepare_process() {
  static constinit std::atomic<size_t> done = 0;
  static constinit std::mutex mutex;
  static constexpr std::array kSteps{
      +[] { return sched::create_key(&member_key, on_thread_end); },
      +[] { return sched::create_key(&waiter_key, on_waiter_killed); },
      +[] { return pthread_atfork(nullptr, nullptr, mark_forked); },
      +[] { return std::atexit(report_real_exit) == 0 ? 0 : ENOMEM; }};
  if (done == kSteps.size()) return 0;
  const std::lock_guard lock(mutex);
  for (; done < kSteps.size(); ++done) {
    if (const int error = kSteps[done]()) return error;
  }
  return 0;
}

int prepare_package() {
  if (const int error = prepare_process()) return error;
  if (const int error = sched::ensure_initialised()) return error;
  sched::add_switch_hook(bring_in_globals);
  return 0;
}

int launch(resident::Entry& entry, const char* name, std::span<char* const> arguments,
           const Resident_Options& options, Resident_Invocation** handle) try {
  auto invocation = std::make_unique<Resident_Invocation>();
  invocation->entry = &entry;
  invocation->globals = entry.image.new_globals();
  invocation->arguments.assign(arguments.begin(), arguments.end());
  invocation->argv.resize(arguments.size() + 1);
  std::ranges::transform(invocation->arguments, invocation->argv.begin(),
                         [](std::string& argument) { return argument.data(); });
  invocation->streams = {options.input != nullptr ? options.input : stdin,
                         options.output != nullptr ? options.output : stdout,
                         options.errors != nullptr ? options.errors : stderr};
  invocation->detached = handle == nullptr;

  const Thread_Options thread{sizeof thread, name, options.stack_bytes, THREAD_PRIORITY_DEFAULT, 0};
  if (enlist(*invocation, Thread_Create_With(&thread, run_main, 0, 0, 0)) == nullptr) return errno;
  Resident_Invocation* started = invocation.release();
  if (handle != nullptr) *handle = started;
  return 0;
} catch (const std::bad_alloc&) {
  return ENOMEM;
}

void check(const Resident_Invocation* invocation, const char* call) {
  if (invocation == nullptr) sched::fault(call, "the invocation is null");
  invocation->owner.require(call, "the invocation belongs to another kernel thread");
}

}  // namespace

int Resident_Start(const char* name, int argc, char* const* argv, const Resident_Options* options,
                   Resident_Invocation** invocation) {
  const std::optional known = threadimp::internal::read_options(options);
  if (name == nullptr || !known || argc < 0 || (argc > 0 && argv == nullptr)) return EINVAL;
  const std::span<char* const> arguments(argv, argc);
  if (std::ranges::count(arguments, nullptr) > 0) return EINVAL;
  if (const int error = prepare_package()) return error;

  resident::Entry* entry = nullptr;
  if (const int error = resident::claim(name, entry)) return error;
  const int error = launch(*entry, name, arguments, *known, invocation);
  if (error != 0) resident::release(*entry);
  return error;
}

int Resident_Wait(Resident_Invocation* invocation, int64_t timeout, int* status) {
  check(invocation, __func__);
  if (invocation->awaited) return EBUSY;
  if (invocation->entry != nullptr) {
    ThreadImp* waiter = Thread_Current();  // Null for a master that is no thread, and cannot die.
    if (waiter != nullptr && sched::set_data(waiter, waiter_key, invocation) != 0) return ENOMEM;
    invocation->awaited = true;
    const int error =
        sched::park(&invocation->waiters, sched::State::kThread, sched::deadline_after(timeout));
    invocation->awaited = false;
    if (waiter != nullptr) sched::set_data(waiter, waiter_key, nullptr);
    if (error != 0) return error;
  }
  if (status != nullptr) *status = invocation->status;
  delete invocation;
  return 0;
}

void Resident_Cancel(Resident_Invocation* invocation) {
  check(invocation, __func__);
  for (const Member& member : invocation->members) Thread_Cancel(member.thread);
}

void Resident_Detach(Resident_Invocation* invocation) {
  check(invocation, __func__);
  if (invocation->awaited) sched::fault(__func__, "the invocation has a waiter");
  invocation->detached = true;
  if (invocation->entry == nullptr) delete invocation;
}

int Resident_Run(const char* name, int argc, char* const* argv, int* status) {
  Resident_Invocation* invocation = nullptr;
  if (const int error = Resident_Start(name, argc, argv, nullptr, &invocation)) return error;
  invocation->has_handle = false;
  const int error = Resident_Wait(invocation, -1, status);
  if (error != 0) {
    Resident_Cancel(invocation);
    Resident_Detach(invocation);
  }
  return error;
}
