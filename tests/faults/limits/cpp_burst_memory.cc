// What a burst of C++ threads took from malloc goes back too, on any kernel thread.

#include <chrono>
#include <thread>
#include <threadimp/threadimp.hpp>

#include "tests/faults/limits/memory.h"

namespace {

void burst() {
  const long before = resident_bytes();
  long peak = 0;
  {
    const threadimp::Event over;
    const threadimp::Scope scope;
    for (int i = 0; i < 150'000; ++i) {
      scope.spawn([over] { CHECK(over.wait_for(std::chrono::hours(1))); });
    }
    Thread_Dispatch();
    peak = resident_bytes() - before;
    over.set();
  }
  Thread_Dispatch();
  const long after = resident_bytes() - before;
  printf("peak %ld KiB, afterwards %ld KiB\n", peak >> 10, after >> 10);
  fflush(stdout);
  CHECK(after < peak / 20);
}

}  // namespace

int main() {
  burst();
  burst();
  std::thread(burst).join();
  puts("ok");
}
