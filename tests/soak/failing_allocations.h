// Stands in for malloc and mmap, so that the calling kernel thread's allocations fail now and then.

#ifndef TESTS_SOAK_FAILING_ALLOCATIONS_H_
#define TESTS_SOAK_FAILING_ALLOCATIONS_H_

#include <cstdint>

namespace soak {

extern thread_local bool malloc_may_fail;
extern thread_local bool mmap_may_fail;
extern thread_local uint64_t failed_allocations;

}  // namespace soak

#endif  // TESTS_SOAK_FAILING_ALLOCATIONS_H_
