// The process's list of resident programs, and which kernel thread is running each.

#ifndef THREADIMP_PERSONALITY_RESIDENT_REGISTRY_H_
#define THREADIMP_PERSONALITY_RESIDENT_REGISTRY_H_

#include <cstddef>
#include <thread>

#include "threadimp/personality/resident/image.h"

namespace threadimp::resident {

struct Entry {
  explicit Entry(const Resident_Program& program) : image(program) {}

  Image image;
  size_t names = 0;
  size_t running = 0;
  std::thread::id runner;
};

// Counts one more invocation on the calling kernel thread. Returns 0, ENOENT or EBUSY.
int claim(const char* name, Entry*& entry);
void release(Entry& entry);

}  // namespace threadimp::resident

#endif  // THREADIMP_PERSONALITY_RESIDENT_REGISTRY_H_
