// ForkLWP: a static thread that starts in a copy of the caller's frame.

#include "gthread/arch/fork/fork.h"

#include <lwp.h>
#include <pthread.h>
#include <threadimp.h>

#include <algorithm>
#include <cerrno>
#include <new>

#include "gthread/memory/memcheck.h"
#include "threadimp/personality/lwp/domain.h"
#include "threadimp/personality/lwp/layouts.h"

long LastLWPMem = 0;
long CoreLWPStack = 103;

namespace threadimp::lwp {
namespace {

using gthread::arch::CallerState;
using gthread::arch::Frame;

constexpr const char* kCall = "ForkLWP";

// More than any stack that the package gives, and small enough to add up.
constexpr long kLargestSize = 1L << 30;

// An argument takes up to four times its size on the 68000, and programs often say 0.
constexpr size_t kArgumentGrowth = 4;
constexpr size_t kLeastArgumentBytes = 512;

// How much of the caller's stack lies above `address`.
size_t bytes_above(uintptr_t address) {
  const auto room_in = [address](const void* low, size_t size) {
    const size_t below = address - reinterpret_cast<uintptr_t>(low);
    return below <= size ? std::optional(size - below) : std::nullopt;
  };
  const ThreadImp* self = sched::self();
  const GThread_CB_Template& cb = self->cb;
  if (self != sched::master()) {
    const char* tip = gthread::arch::stack_pointer();
    const size_t size = GTHREAD_STATIC(&cb) ? cb.StackSize : cb.StackOrigin - tip;
    if (const auto room = room_in(cb.StackOrigin - size, size)) return *room;
  }
  static const auto kernel_stack = [] {
    std::pair<void*, size_t> stack{};
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
    pthread_attr_getstack(&attributes, &stack.first, &stack.second);
    pthread_attr_destroy(&attributes);
    return stack;
  }();
  // On a stack of the program's own making, trust the size that it gives.
  return room_in(kernel_stack.first, kernel_stack.second).value_or(SIZE_MAX);
}

APTR fail(int error, const char* cause) {
  sched::warn(kCall, "%s, so there is no child", cause);
  LastLWPMem = 0;
  errno = error;
  return LWP_FAILED;
}

APTR fail_for_memory() { return fail(ENOMEM, "out of memory"); }

APTR fork_caller(Domain& domain, size_t extra_stack, size_t argument_hint,
                 const CallerState& caller) {
  const gthread::tools::memcheck::Muted looking_at_unset_locals;
  const Frame frame(caller, layout_of(caller, kCall));
  const size_t argument_room = kLeastArgumentBytes + (argument_hint * kArgumentGrowth);
  const size_t stack_bytes = argument_room + frame.bytes() + extra_stack + LWP_STACK_RESERVE;

  Lwp* lwp = domain.table().allocate();
  if (lwp == nullptr) return fail_for_memory();
  ThreadImp* thread =
      Thread_Create_Static(frame.alignment() + stack_bytes - THREAD_STACK_RESERVE,
                           gthread_fork_resume, reinterpret_cast<intptr_t>(&lwp->start), 0, 0);
  lwp->thread = thread;
  if (thread == nullptr || !domain.admit(*lwp)) {
    const bool too_large = thread == nullptr && errno == EINVAL;
    if (thread != nullptr) sched::kill(thread);
    domain.table().release(*lwp);
    return too_large ? fail(ENOMEM, "the stack would be 31 MiB or more") : fail_for_memory();
  }

  GThread_CB_Template& cb = thread->cb;
  lwp->start = frame.copy_below(cb.StackOrigin - argument_room,
                                std::min(argument_room, bytes_above(frame.top())));
  // The thread starts below the copy, where neither it nor a signal handler can overwrite that.
  cb.StackStart = reinterpret_cast<char*>(lwp->start.stack_pointer);
  cb.StackUsed = static_cast<int32>(cb.StackOrigin - cb.StackStart);
  LastLWPMem = static_cast<long>(stack_bytes + sizeof(Lwp) + sizeof(ThreadImp));
  return descriptor_of(*lwp);
}

}  // namespace
}  // namespace threadimp::lwp

namespace lwp = threadimp::lwp;

[[gnu::used]] void* gthread_fork_requested(long extra_stack, long argument_bytes,
                                           const gthread::arch::CallerState* caller) {
  lwp::Domain* domain = lwp::Domain::try_claim(lwp::kCall);
  if (domain == nullptr) return lwp::fail_for_memory();
  lwp::refuse_big_stack(lwp::kCall);
  if (std::min({extra_stack, argument_bytes, CoreLWPStack}) < 0) {
    return lwp::fail(EINVAL, "a size or CoreLWPStack is negative");
  }
  const auto capped = [](long bytes) { return std::min(bytes, lwp::kLargestSize); };
  try {
    return lwp::fork_caller(*domain, capped(extra_stack) + capped(CoreLWPStack),
                            capped(argument_bytes), *caller);
  } catch (const std::bad_alloc&) {
    return lwp::fail_for_memory();
  }
}

[[gnu::used]] void gthread_fork_child_returned() { Thread_Terminate(); }

// A call that gets here was not seen by the compiler to return twice.
APTR(ForkLWP)(long /*extrastack*/, long /*sizeofargs*/) {
  threadimp::sched::fault(
      lwp::kCall,
      "called through a pointer or without <lwp.h>, so its caller may have been inlined");
}
