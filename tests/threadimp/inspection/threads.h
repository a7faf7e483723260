#ifndef TESTS_THREADIMP_INSPECTION_THREADS_H_
#define TESTS_THREADIMP_INSPECTION_THREADS_H_

#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <deque>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace inspection_test {

constexpr size_t kSwapped = 0;
constexpr size_t kStatic = 4096;
constexpr int64_t kHour = 3'600'000'000;

// The body is kept for ever, so that a thread may be killed.
inline ThreadImp* start(const char* name, size_t stack_bytes, std::function<void()> body,
                        int priority = THREAD_PRIORITY_DEFAULT) {
  static std::deque<std::function<void()>> bodies;
  const Thread_Options options{sizeof options, name, stack_bytes, priority, 0};
  const auto run = [](intptr_t function, intptr_t /*p2*/, intptr_t /*p3*/) {
    (*reinterpret_cast<std::function<void()>*>(function))();
  };
  const auto argument = reinterpret_cast<intptr_t>(&bodies.emplace_back(std::move(body)));
  ThreadImp* thread = Thread_Create_With(&options, run, argument, 0, 0);
  if (thread == nullptr) std::abort();
  return thread;
}

inline void check_in_order(std::string_view text, std::initializer_list<std::string_view> pieces) {
  size_t from = 0;
  for (const std::string_view piece : pieces) {
    from = text.find(piece, from);
    BOOST_TEST(from != text.npos, "no '" << piece << "' in its place in:\n" << text);
    if (from == text.npos) return;
    from += piece.size();
  }
}

}  // namespace inspection_test

#endif  // TESTS_THREADIMP_INSPECTION_THREADS_H_
