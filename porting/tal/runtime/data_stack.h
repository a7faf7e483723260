// Old TAL's data stack, shared by threads as the master stack is by swapped ones.
//
// The words above an origin belong to whichever context is running, and are copied out and back at
// each switch. The origin is fixed at the first switch, a cushion above the master's frames.
// A context is named by its control block.

#ifndef PORTING_TAL_RUNTIME_DATA_STACK_H_
#define PORTING_TAL_RUNTIME_DATA_STACK_H_

namespace tal::internal {

// Before main, once the package has started.
void start_data_stack();

// Brings back what save_data_stack kept; for a context that has none, an empty stack.
void restore_data_stack(const void* context);

void forget_data_stack(const void* context);

}  // namespace tal::internal

#endif  // PORTING_TAL_RUNTIME_DATA_STACK_H_
