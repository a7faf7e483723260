// A tour of swapped threads: they share one stack, keep their own locals, and cost very little.

#include <threadimp.h>
#include <unistd.h>

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

constexpr intptr_t kCrowd = 1'000'000;
constexpr int kTurns = 10;

Thread_Semaphore* gate = nullptr;
intptr_t intact = 0;

void create(Thread_Proc* proc, intptr_t argument) {
  if (Thread_Create(proc, argument, 0, 0) != nullptr) return;
  std::perror("tour: Thread_Create");
  std::exit(1);
}

Thread_Counters counters() {
  Thread_Counters result;
  Thread_Get_Counters(&result, sizeof result);
  return result;
}

double resident_bytes() {
  double total_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double nanoseconds_of(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

void count_aloud(intptr_t name, intptr_t /*p2*/, intptr_t /*p3*/) {
  for (int count = static_cast<int>(name - 'A' + 1) * 100; count % 100 < 2; ++count) {
    std::printf("   thread %c: its local at %p holds %d\n", static_cast<char>(name),
                static_cast<void*>(&count), count);
    Thread_Yield();
  }
}

void mingle(intptr_t number, intptr_t /*p2*/, intptr_t /*p3*/) {
  const volatile intptr_t own = number;  // Kept in the frame, not in a register.
  Thread_Semaphore_Wait(gate, -1);
  for (int turn = 1; turn < kTurns; ++turn) Thread_Yield();
  Thread_Semaphore_Wait(gate, -1);
  if (own == number) ++intact;
}

void open_gate() {
  for (intptr_t index = 0; index < kCrowd; ++index) Thread_Semaphore_Post(gate);
  Thread_Dispatch();
}

void show_one_stack() {
  std::puts("1. Swapped threads take turns on one stack. Same address, each its own value:");
  for (const char name : {'A', 'B', 'C'}) create(count_aloud, name);
  Thread_Dispatch();
  const Thread_Counters after = counters();
  std::printf("\n2. The Undertaker, itself a thread, reaped %" PRIu64 " of %" PRIu64
              " when they ended.\n",
              after.reaped, after.created);
}

void show_a_million() {
  std::puts("\n3. Now a million of them, measured on this machine:");
  std::fflush(stdout);
  const double empty = resident_bytes();
  const double starting = nanoseconds_of([] {
    for (intptr_t number = 0; number < kCrowd; ++number) create(mingle, number);
    Thread_Dispatch();
  });
  const double full = resident_bytes();
  Thread_Info one;
  Thread_Get_Info(Thread_Next(nullptr), &one, sizeof one);
  std::printf("   create and park  %6.0f ns each, most of it the kernel supplying new pages\n",
              starting / kCrowd);
  std::printf("   while parked     %6.0f bytes each, %zu of them live stack; %.0f MiB in all\n",
              (full - empty) / kCrowd, one.live_bytes, (full - empty) / (1 << 20));

  const uint64_t switches_before = counters().switches;
  const double turning = nanoseconds_of(open_gate);
  const uint64_t switches = counters().switches - switches_before;
  std::printf("   take turns       %6.1f ns a switch, over %" PRIu64 " switches\n",
              turning / static_cast<double>(switches), switches);

  const uint64_t reaped_before = counters().reaped;
  const double ending = nanoseconds_of(open_gate);
  std::printf("   end and be reaped%6.0f ns each; %.0f%% of the memory went back to the system\n",
              ending / kCrowd, 100 * (full - resident_bytes()) / (full - empty));
  std::printf("   %" PRIdPTR " found their locals intact, and the Undertaker reaped %" PRIu64 ".\n",
              intact, counters().reaped - reaped_before);
}

}  // namespace

int main() {
  gate = Thread_Semaphore_New(0);
  // The tour is of the master stack, whatever GTHREAD_LANES may say.
  const Thread_Module_Options options{sizeof options, 0, THREAD_MODULE_LANES(1)};
  if (gate == nullptr || Thread_Module_Init(&options) != 0) {
    std::fputs("tour: out of memory\n", stderr);
    return 1;
  }
  show_one_stack();
  show_a_million();
  Thread_Semaphore_Free(gate);
  std::puts("\nNext: tools/run --help lists the samples, and tools/run bench compares with peers.");
  return intact == kCrowd ? 0 : 1;
}
