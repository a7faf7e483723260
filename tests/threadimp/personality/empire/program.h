// Shorthand for the Empire programs of the tests.

#ifndef TESTS_THREADIMP_PERSONALITY_EMPIRE_PROGRAM_H_
#define TESTS_THREADIMP_PERSONALITY_EMPIRE_PROGRAM_H_

#include <lwp.h>

#include <array>
#include <csignal>
#include <ctime>
#include <string>
#include <string_view>

#include "tests/threadimp/personality/common/scenario.h"

namespace empire_test {

using common::Pipe;
using common::say;

inline void* context;
inline lwp_rwlock* lock;
inline Pipe* channel;

inline char* text(const char* literal) { return const_cast<char*>(literal); }

inline lwpProc* create(const char* name, void (*body)(void*), int priority = 2, int flags = 0) {
  return lwpCreate(priority, body, 8192, flags, text(name), 0, nullptr, text(name));
}

inline std::string own_name() { return lwpName(LwpCurrent); }

inline void announce(void* /*ud*/) { say(own_name()); }
inline void sleep_long(void* /*ud*/) { say(own_name(), lwpSleepUntil(time(nullptr) + 100)); }
inline void sleep_on_pipe(void* /*ud*/) {
  say(own_name(), lwpSleepFd(channel->in, LWP_FD_READ, nullptr));
}

template <void (*Acquire)(lwp_rwlock*)>
void hold(void* /*ud*/) {
  Acquire(lock), say(own_name() + "+");
  lwpYield();
  say(own_name() + "-"), lwp_rwlock_unlock(lock);
}

inline constexpr auto reader = hold<lwp_rwlock_rdlock>;
inline constexpr auto writer = hold<lwp_rwlock_wrlock>;

// Returns after the poll, once every other thread has run as far as it can.
inline void rest() {
  static const Pipe writable;
  const int priority = lwpSetPriority(0);
  lwpSleepFd(writable.out, LWP_FD_WRITE, nullptr);
  lwpYield();
  lwpSetPriority(priority);
}

// Main has priority 2, and catches the signals that the server does.
inline common::Program in_main(void (*body)()) {
  return [=] {
    static std::array signals{SIGHUP, SIGINT, SIGTERM, 0};
    lwpInitSystem(2, &context, 0, signals.data());
    lock = lwp_rwlock_create(text("update"));
    channel = new Pipe;
    body();
  };
}

inline void expect(std::string_view words, void (*body)(), std::string_view complaint = "") {
  common::expect(words, in_main(body), complaint);
}

}  // namespace empire_test

#endif  // TESTS_THREADIMP_PERSONALITY_EMPIRE_PROGRAM_H_
