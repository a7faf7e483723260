#ifndef THREADIMP_CORES_FORK_H_
#define THREADIMP_CORES_FORK_H_

#include <cstddef>

namespace threadimp::internal {

// Core channels follow how many workers are running. The child of a fork has lost those, and until
// it starts workers of its own, a wait on a channel that it has inherited fails with ECHILD.
void note_workers_started(size_t count);
void note_worker_ended();

}  // namespace threadimp::internal

#endif  // THREADIMP_CORES_FORK_H_
