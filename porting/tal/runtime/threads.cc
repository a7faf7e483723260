// The calls of THREADS that need more than the package's own function.

#include <tal/procedures.h>
#include <threadimp.h>

#include <cstdint>

#include "porting/tal/runtime/data_stack.h"

namespace tal::internal {
// Linked only with old TAL.
[[gnu::weak]] void restore_data_stack(
    const void* context);  // NOLINT(readability-redundant-declaration)
}  // namespace tal::internal

extern "C" {

// The run-time has started the package.
short tal_thread_module_init() { return 0; }

// The arguments fill their registers, so that a formal may also be an extended reference.
ThreadImp* tal_thread_create(Thread_Proc* procedure, std::int32_t a, std::int32_t b,
                             std::int32_t c) {
  return Thread_Create(procedure, a, b, c);
}

ThreadImp* tal_thread_create_static(std::int32_t stack_bytes, Thread_Proc* procedure,
                                    std::int32_t a, std::int32_t b, std::int32_t c) {
  return Thread_Create_Static(stack_bytes, procedure, a, b, c);
}

[[noreturn]] void tal_thread_terminate() {
  // Its frames on the data stack are not unwound.
  if (tal::internal::restore_data_stack != nullptr) tal::internal::restore_data_stack(nullptr);
  Thread_Terminate();
}

Thread_Semaphore* tal_thread_semaphore_new(std::int32_t count) {
  return Thread_Semaphore_New(count);
}
}
