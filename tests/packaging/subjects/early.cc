// Uses the package from the constructor of a global, whichever of the two is initialised first.

#include <cstdio>
#include <mutex>
#include <threadimp/threadimp.hpp>

namespace {

const threadimp::Mutex mutex;
int turns = 0;

void take_turn() {
  const std::lock_guard lock(mutex);
  const int before = turns;
  threadimp::this_thread::sleep_for(std::chrono::microseconds(1));
  turns = before + 1;
}

struct Early {
  Early() {
    threadimp::spawn(take_turn).join();
    threadimp::spawn(take_turn);  // This one first runs when main waits.
  }
  ~Early() {
    threadimp::spawn(take_turn).join();
    std::printf("%d turns\n", turns);
  }
} const early;

}  // namespace

int main() {
  take_turn();
  threadimp::run();
}
