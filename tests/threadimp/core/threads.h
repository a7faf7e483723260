// Starting threads of either kind from a test.

#ifndef TESTS_THREADIMP_CORE_THREADS_H_
#define TESTS_THREADIMP_CORE_THREADS_H_

#include <threadimp.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>

namespace core_test {

constexpr size_t kSwapped = 0;
constexpr size_t kStatic = 256 << 10;
inline constexpr std::array kKinds{kSwapped, kStatic};
constexpr int64_t kHour = 3'600'000'000;

// The decorator of a case about the master stack, for when the suites run on several lanes.
inline auto on_one_lane() {
  return boost::unit_test::precondition(
      [](auto /*unused*/) { return std::getenv("GTHREAD_LANES") == nullptr; });
}

inline Thread_Counters counters() {
  Thread_Counters result;
  Thread_Get_Counters(&result, sizeof result);
  return result;
}

inline Thread_Info info_of(const ThreadImp* thread) {
  Thread_Info result;
  Thread_Get_Info(thread, &result, sizeof result);
  return result;
}

// The test cases of one program share a scheduler, and each must leave it empty.
struct Package {
  Package() { Thread_Module_Init(nullptr); }
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;
  ~Package() {
    if (counters().threads != 0) std::abort();
  }
};

inline ThreadImp* start(size_t stack_bytes, std::function<void()> body, unsigned flags = 0,
                        int priority = THREAD_PRIORITY_DEFAULT) {
  const Thread_Options options{sizeof options, nullptr, stack_bytes, priority, flags};
  const auto run = [](intptr_t function, intptr_t /*p2*/, intptr_t /*p3*/) {
    const std::unique_ptr<std::function<void()>> owned(
        reinterpret_cast<std::function<void()>*>(function));
    (*owned)();
  };
  ThreadImp* thread = Thread_Create_With(
      &options, run, reinterpret_cast<intptr_t>(new std::function(std::move(body))), 0, 0);
  if (thread == nullptr) std::abort();
  return thread;
}

// Makes the compiler believe that the memory is read and written here.
inline void touch(void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// Calls `body` with at least `bytes` more of the stack in use.
[[gnu::noinline]] inline void deeper_by(size_t bytes, const std::function<void()>& body) {
  void* padding = __builtin_alloca(bytes);
  touch(padding);
  body();
  touch(padding);
}

}  // namespace core_test

#endif  // TESTS_THREADIMP_CORE_THREADS_H_
