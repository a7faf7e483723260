// Shorthand for the Rex programs of the tests.

#ifndef TESTS_THREADIMP_PERSONALITY_REX_PROGRAM_H_
#define TESTS_THREADIMP_PERSONALITY_REX_PROGRAM_H_

#include <lwp.h>

#include <string>
#include <string_view>

#include "tests/threadimp/personality/common/scenario.h"

extern "C" pcb* currp;

namespace rex_test {

using common::say;

inline sem* s;

inline pcb* create(void (*body)(), int priority = 2, const char* name = nullptr) {
  return creatp(priority, body, 4096, 0, nullptr, const_cast<char*>(name));
}

inline std::string own_name() { return static_cast<const char*>(getenvp(nullptr)); }

inline void announce() { say(own_name()); }

// Says NAME1 before the call, and NAME2 after it.
template <void (*Call)()>
void around() {
  say(own_name() + "1");
  Call();
  say(own_name() + "2");
}

inline void wait_on_s() { waits(s); }

// Main has priority 2, and s starts at 0.
inline common::Program in_main(void (*body)()) {
  return [=] {
    initlp(2);
    s = creats(0);
    body();
  };
}

inline void expect(std::string_view words, void (*body)()) { common::expect(words, in_main(body)); }

}  // namespace rex_test

#endif  // TESTS_THREADIMP_PERSONALITY_REX_PROGRAM_H_
