// The watched switch: a slow twin of each switching primitive, taken while a tool must be told of
// stacks and of frames that move. It is chosen by the comparison that validates a control block, so
// it costs the ordinary switch nothing.
//
//     old stack  ->  transit stack  ->  new stack
//                    tells the tools
//
// On the transit stack, one per kernel thread, no frame of ours is in the way of either thread's.

#ifndef GTHREAD_TOOLS_WATCH_H_
#define GTHREAD_TOOLS_WATCH_H_

#include <gthread.h>

#include <atomic>
#include <cstdint>

// The marker of a block that may take the ordinary switch. While watching, no block has it.
extern "C" [[gnu::visibility("hidden")]] std::atomic<int32> gthread_unwatched_marker;

namespace gthread::tools {

inline bool is_watching() {
  return gthread_unwatched_marker.load(std::memory_order_relaxed) != GTHREAD_VERSION;
}

// Starts watching if AddressSanitizer or Memcheck is in the process.
void detect();

// Starts watching, and has every GTHREAD_SWITCH_ of this kernel thread call `hook` on the transit
// stack, when `from` has been captured and nothing has been copied yet.
using TransitHook = void (*)(GThread_CB from, GThread_CB to);
void watch_with(TransitHook hook);

// The next two are for use while watching only.

// Makes a static thread's stack plain memory, whatever ran on it before.
void reset_stack(char* low, char* high);

// Drops what is known of a thread that will not run again.
void forget(GThread_CB cb);

// arch::call_on_stack, with the tools' knowledge. `low` may be null if it is unknown.
intptr_t call_on_stack(intptr_t (*function)(void*), void* argument, char* low, char* high);

}  // namespace gthread::tools

#endif  // GTHREAD_TOOLS_WATCH_H_
