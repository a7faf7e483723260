#ifndef GTHREAD_INTERNAL_FAULT_H_
#define GTHREAD_INTERNAL_FAULT_H_

namespace gthread::internal {

// Writes "nonstop-gthread: CALL: CAUSE" to stderr as one line, and ends the process with SIGILL.
[[noreturn, gnu::cold, gnu::format(printf, 2, 3)]] void fault(const char* call, const char* cause,
                                                              ...);

// For a thread that is found running on a stack that is not its own.
[[noreturn, gnu::cold]] void fault_off_stack(const char* call);

// The same line as a fault's, for trouble that the program survives.
[[gnu::cold, gnu::format(printf, 2, 3)]] void warn(const char* call, const char* cause, ...);

}  // namespace gthread::internal

#endif  // GTHREAD_INTERNAL_FAULT_H_
