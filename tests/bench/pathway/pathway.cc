// A Pathsend, beside a direct round trip to the same server.
//
// Ours is SERVERCLASS_SEND_ to a class of one static server, which is this program. The peer is
// WRITEREADX to that same process. The requester, the monitor and the server are pinned to one
// core, as in the Guardian benchmark. Each measurement has a new requester, and a warm-up that is
// not timed.

#include <cextdecs.h>
#include <unistd.h>
#include <zsysc.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "porting/driver/subprocess.h"
#include "tests/bench/harness.h"
#include "tests/bench/server_process.h"

namespace {

namespace fs = std::filesystem;

constexpr int kTrips = 5000;
alignas(64) char buffer[32767];

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(std::string(what) + " failed");
}

int serve() {
  short file = -1;
  require(FILE_OPEN_("$RECEIVE", 8, &file, , , , 1) == 0, "FILE_OPEN_");
  for (;;) {
    int count = 0;
    const bool is_request = READUPDATEXL(file, buffer, sizeof(buffer), &count) == 0;
    REPLYXL(buffer, is_request ? count : 0);
  }
}

template <class RoundTrip>
double time_round_trips(RoundTrip round_trip) {
  for (int i = 0; i < kTrips / 10; ++i) round_trip();
  return bench::nanoseconds_per(kTrips, [&] {
    for (int i = 0; i < kTrips; ++i) round_trip();
  });
}

double pathsend(int size) {
  return time_round_trips([&] {
    short count = 0;
    require(
        SERVERCLASS_SEND_("$PM", 3, "ECHO", 4, buffer, size, size, &count) == 0 && count == size,
        "SERVERCLASS_SEND_");
  });
}

double direct(int size) {
  short file = -1;
  require(FILE_OPEN_("$ECHO", 5, &file) == 0, "FILE_OPEN_");
  return time_round_trips([&] {
    short count = 0;
    require(WRITEREADX(file, buffer, size, size, &count) == CCE && count == size, "WRITEREADX");
  });
}

bool pathcom(const std::string& commands) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return driver::run(
             {folder / "../../../porting/pathway/pathcom/nonstop-pathcom", "$PM", commands}) == 0;
}

void compare(int argc, char** argv) {
  require(pathcom("START PATHWAY COLD; ADD SERVER ECHO, PROCESSTYPE OSS, NUMSTATIC 1, "
                  "PROCESS $ECHO, (ARGLIST --serve), PROGRAM \"" +
                  fs::read_symlink("/proc/self/exe").string() + "\"; START ECHO"),
          "PATHCOM");
  const bench::Suite suite("Pathway", argc, argv);
  const auto row = [&](const char* name, int size) {
    const auto ours = [&] { return bench::in_child([&] { return pathsend(size); }); };
    const auto theirs = [&] { return bench::in_child([&] { return direct(size); }); };
    suite.compare(name, "ns", ours, {{"direct round trip", theirs, bench::at_most(2.5)}});
  };
  row("a Pathsend, 64 B", 64);
  row("a Pathsend, 4 KiB", 4096);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string("--serve")) return serve();
  bench::pin(true);
  const driver::TemporaryFolder folder;
  setenv("GUARDIAN_DIR", folder.path().c_str(), 1);
  setenv("GUARDIAN_ROOT", folder.path().c_str(), 1);
  int status = 0;
  try {
    compare(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  return pathcom("SHUTDOWN2, MODE IMMEDIATE") ? status : 1;
}
