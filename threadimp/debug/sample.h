// The backtrace of another kernel thread, taken without interrupting any system call of its.

#ifndef THREADIMP_DEBUG_SAMPLE_H_
#define THREADIMP_DEBUG_SAMPLE_H_

#include <sys/types.h>

#include <ctime>
#include <functional>

#include "threadimp/debug/unwind.h"

namespace threadimp::debug {

// A kernel thread that can be sampled.
struct Subject {
  pid_t id = 0;
  clockid_t processor_clock = 0;

  // The calling one. The first call takes a real-time signal that the program has left alone.
  static Subject self();
};

struct Sample {
  Frames frames;  // Empty if none could be had.
  bool is_blocked = false;
};

// Tries for a second or so, while `is_wanted` holds. One caller at a time.
Sample take_sample(Subject subject, Frames room, const std::function<bool()>& is_wanted);

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_SAMPLE_H_
