// What Valgrind's Memcheck must be told. Without it, each call is a few idle instructions.

#ifndef GTHREAD_MEMORY_MEMCHECK_H_
#define GTHREAD_MEMORY_MEMCHECK_H_

#include <cstdint>

#include "gthread/arch/arch.h"

namespace gthread::tools::memcheck {

// From valgrind.h and memcheck.h, which promise never to change them.
enum Request : uintptr_t {
  kRegisterStack = 0x1501,
  kDeregisterStack = 0x1502,
  kMuteErrors = 0x1801,
  kMakeInaccessible = 0x4D430000,
  kMakeUndefined,
  kMakeDefined,
};

inline uintptr_t mark(Request state, const char* low, const char* high) {
  if (low >= high) return 0;
  return arch::ask_valgrind(state, reinterpret_cast<uintptr_t>(low), high - low);
}

// Valgrind's other tools do not answer, so its profilers measure the ordinary switch.
inline bool is_present() {
  const char probe = 0;
  return mark(kMakeDefined, &probe, &probe + 1) != 0;
}

// A move of the stack pointer within a stack pushes or pops all that lies between. A move to
// another registered stack changes no memory's state.
inline uintptr_t register_stack(const char* low, const char* high) {
  return arch::ask_valgrind(kRegisterStack, reinterpret_cast<uintptr_t>(low),
                            reinterpret_cast<uintptr_t>(high));
}

constexpr uintptr_t kNoStack = UINTPTR_MAX;

inline void deregister_stack(uintptr_t id) { arch::ask_valgrind(kDeregisterStack, id, 0); }

// For reading dead frames on purpose.
class Muted {
 public:
  Muted() { arch::ask_valgrind(kMuteErrors, 1, 0); }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  ~Muted() { arch::ask_valgrind(kMuteErrors, -1, 0); }
};

}  // namespace gthread::tools::memcheck

#endif  // GTHREAD_MEMORY_MEMCHECK_H_
