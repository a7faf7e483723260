#ifndef TESTS_THREADIMP_SERVING_FIXTURE_H_
#define TESTS_THREADIMP_SERVING_FIXTURE_H_

#include <boost/test/unit_test.hpp>
#include <chrono>
#include <functional>
#include <system_error>
#include <threadimp/threadimp.hpp>

#include "tests/threadimp/core/threads.h"

using namespace std::chrono_literals;
using namespace threadimp;

constexpr std::chrono::seconds kAmple{60};  // Reached only if something hangs.

// The errno value of the exception that `body` throws, or 0.
inline int error_from(const std::function<void()>& body) try {
  body();
  return 0;
} catch (const std::system_error& error) {
  return error.code().value();
}

// Whether a swapped thread that is cancelled while it waits in `body` is unwound.
inline bool is_cancellable(const std::function<void()>& body) {
  const auto thread = spawn([body] {
    body();
    return true;
  });
  if (thread.wait_for(2ms)) return false;
  thread.cancel();
  return error_from([&] { thread.join(); }) == ECANCELED;
}

struct Connected : core_test::Package {
  // Makes the next use of `near` fail.
  void reset() const {
    const linger abrupt{1, 0};
    setsockopt(far.native_handle(), SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt);
    far.close();
  }

  Socket listener = Socket::listen("127.0.0.1:0");
  Socket far = Socket::connect(listener.local_address());
  Socket near = listener.accept();
  std::error_code error;
};

#endif  // TESTS_THREADIMP_SERVING_FIXTURE_H_
