// LeakSanitizer looks for pointers only in the heap, in globals and on kernel threads' stacks. A
// waiting thread may hold the only one in none of those. Without it, these calls do nothing.

#ifndef GTHREAD_MEMORY_LEAKS_H_
#define GTHREAD_MEMORY_LEAKS_H_

#include <span>

namespace gthread::tools::leaks {

// Has it search `memory` too, until remove_root is given the same key.
void add_root(const void* key, std::span<char> memory);

// An unknown key is ignored.
void remove_root(const void* key);

}  // namespace gthread::tools::leaks

#endif  // GTHREAD_MEMORY_LEAKS_H_
