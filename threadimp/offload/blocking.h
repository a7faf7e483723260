// The calls of <threadimp/blocking.h>, for the library's own use.

#ifndef THREADIMP_OFFLOAD_BLOCKING_H_
#define THREADIMP_OFFLOAD_BLOCKING_H_

#include <threadimp/blocking.h>

#include <cstddef>

namespace threadimp::internal {

struct BlockingRequest {
  Thread_Blocking_Proc* proc;
  Thread_Blocking_Proc* discard;
  const void* input;
  size_t input_size;
  void* output;
  size_t output_size;
  Thread_Helpers* helpers = nullptr;
};

// Thread_Await_Blocking, with the `discard` of Thread_Call_Blocking.
int await_blocking(const BlockingRequest& request);

}  // namespace threadimp::internal

#endif  // THREADIMP_OFFLOAD_BLOCKING_H_
