// Writing backtraces, even from a signal handler.

#ifndef THREADIMP_DEBUG_BACKTRACE_H_
#define THREADIMP_DEBUG_BACKTRACE_H_

#include <ucontext.h>

#include <cstddef>
#include <string_view>

#include "threadimp/scheduler/thread.h"

namespace threadimp::debug {

// The stack that the calls below may need. Most of it is the demangler's, for the longest names.
constexpr size_t kBacktraceStackBytes = 256 << 10;

// Each writes one indented line for each frame, innermost first, and returns 0 or an errno value.

// Of the code that a signal interrupted; `context` is the handler's third argument. It needs no
// scheduler. Demangling takes the heap, so names stay mangled if that code was in the allocator.
int write_backtrace(int fd, const ucontext_t& context);

// Of a thread of this kernel thread, or of its master; for the running one, of the caller. It takes
// the heap, so in a handler it suits faults of the program's own code, not asynchronous signals.
int write_backtrace(int fd, const ThreadImp* thread);

// Writes all of `text`, and returns 0 or an errno value. Async-signal-safe.
int write_text(int fd, std::string_view text);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_BACKTRACE_H_
