// What the hooks cost.
//
//   echo      Swapped threads at both ends of 16 TCP connections on loopback send 64 bytes to and
//             fro. Ours call read and write on blocking sockets, and the peer's Thread_Read and
//             Thread_Write on non-blocking ones. Attached sockets have been given to
//             Thread_Attach_Fd.
//   outside   The master reads one byte of /dev/zero, which is about as cheap as a hooked call can
//             be. The peer calls libc's own read through a pointer, as a program's stub would.

#include <dlfcn.h>
#include <fcntl.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "tests/bench/harness.h"

namespace {

constexpr int kConnections = 16;
constexpr int kTrips = 100;
constexpr int kRepeats = 41;

void require(bool holds) {
  if (!holds) throw std::runtime_error("a call has failed");
}

template <bool kHooked>
void converse(intptr_t descriptor, intptr_t speaks_first, intptr_t /*p3*/) {
  const int fd = static_cast<int>(descriptor);
  std::array<char, 256> bytes{};
  constexpr ssize_t kSize = 64;
  for (intptr_t step = speaks_first; step < speaks_first + (2 * kTrips); ++step) {
    if (step % 2 == 1) {
      require(kSize == (kHooked ? write(fd, bytes.data(), kSize)
                                : Thread_Write(fd, bytes.data(), kSize, -1)));
    } else {
      require(kSize == (kHooked ? read(fd, bytes.data(), bytes.size())
                                : Thread_Read(fd, bytes.data(), bytes.size(), -1)));
    }
  }
}

template <bool kHooked, bool kAttached>
double time_echo() {
  const int listener = Thread_Listen("127.0.0.1:0", 0);
  std::array<char, THREAD_ADDRESS_MAX> address{};
  require(Thread_Local_Address(listener, address.data(), address.size()) == 0);
  std::vector<int> sockets;
  for (int count = 0; count < kConnections; ++count) {
    sockets.push_back(Thread_Connect_To(address.data(), -1));
    sockets.push_back(Thread_Accept(listener, nullptr, nullptr, -1));
  }
  for (bool is_client = true; const int fd : sockets) {
    require(fcntl(fd, F_SETFL, kHooked ? 0 : O_NONBLOCK) == 0);
    require(!kAttached || Thread_Attach_Fd(fd) == 0);
    require(Thread_Create(converse<kHooked>, fd, is_client ? 1 : 0, 0) != nullptr);
    is_client = !is_client;
  }
  const double time =
      bench::nanoseconds_per(kConnections * kTrips, [] { require(Thread_Run() == 0); });
  for (const int fd : sockets) Thread_Close(fd);
  Thread_Close(listener);
  return time;
}

template <typename Read>
double time_reads(int fd, Read read_some) {
  constexpr int kReads = 20'000;
  return bench::nanoseconds_per(kReads, [&] {
    char byte = 0;
    for (int count = 0; count < kReads; ++count) require(read_some(fd, &byte, 1) == 1);
  });
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("The hooks", argc, argv);
  require(Thread_Module_Init(nullptr) == 0);
  suite.compare("echo round trip", "ns", time_echo<true, false>,
                {{"Thread_Read", time_echo<false, false>, bench::at_most(1.1)},
                 {"the same, attached", time_echo<false, true>, bench::at_most(1.1)}},
                kRepeats);
  suite.compare("echo round trip, both attached", "ns", time_echo<true, true>,
                {{"Thread_Read", time_echo<false, true>, bench::at_most(1.1)}}, kRepeats);

  const int zeros = open("/dev/zero", O_RDONLY);
  const auto plain = reinterpret_cast<decltype(&read)>(dlsym(RTLD_NEXT, "read"));
  suite.compare(
      "call outside any thread", "ns",
      [=] { return time_reads(zeros, [](auto... arguments) { return read(arguments...); }); },
      {{"libc's read", [=] { return time_reads(zeros, plain); }, bench::at_most(1.03)}}, 101);
}
