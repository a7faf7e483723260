// Guardian messaging between two processes.
//
// A round trip sends N bytes and gets N back. The peer is the least that Linux can do: blocking
// write and read on a socket pair. Both processes are pinned to one core, which is the harder
// comparison, since waking an idle core costs both sides far more than either's own work; one row
// uses two cores. Each measurement has new processes, and a warm-up that is not timed.
//
//   waited    WRITEREADX against READUPDATEXL and REPLYXL
//   nowait    the same, with AWAITIOX on any file at both ends, as in the classic server loop
//   parked    waited calls from a swapped thread at both ends, after Guardian_Park_Threads
//
// No call sends and receives 2 MiB, so that row is FILE_WRITE64_ and then FILE_READ64_.
//
// The idle opens are nowait opens of the same server, so both ends have them. With requests held,
// each has a request outstanding that the server has read and does not answer.

#include <cextdecs.h>
#include <guardian.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <threadimp.h>
#include <unistd.h>
#include <zsysc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "tests/bench/harness.h"
#include "tests/bench/server_process.h"

namespace {

enum class Style { kWaited, kNowait, kParked };

struct Setup {
  int size;
  Style style = Style::kWaited;
  bool two_cores = false;
  int idle_opens = 0;
  int held_requests = 0;
};

constexpr int kReceiveDepth = 4047;
constexpr int kLargest = 2 << 20;
alignas(64) char buffer[kLargest];

using bench::require;

double between_processes(const Setup& setup, const std::function<void()>& server,
                         const bench::Measurement& requester) {
  return bench::in_child([&] {
    const pid_t child = fork();
    bench::pin(child != 0 || !setup.two_cores);
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      server();
      _exit(0);
    }
    const double result = requester();
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    return result;
  });
}

template <class RoundTrip>
double time_round_trips(const Setup& setup, RoundTrip round_trip) {
  const int count = setup.size == kLargest                 ? 60
                    : setup.size > 4096 || setup.two_cores ? 1500
                                                           : 6000;
  for (int i = 0; i < count / 10; ++i) round_trip();
  return bench::nanoseconds_per(count, [&] {
    for (int i = 0; i < count; ++i) round_trip();
  });
}

double bare_sockets(const Setup& setup) {
  int ends[2];
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
  const auto send_all = [&](int fd) {
    require(write(fd, buffer, setup.size) == setup.size, "write");
  };
  const auto receive_all = [&](int fd) {
    require(recv(fd, buffer, setup.size, MSG_WAITALL) == setup.size, "recv");
  };
  const auto server = [&] {
    for (;; send_all(ends[1])) receive_all(ends[1]);
  };
  const double result = between_processes(setup, server, [&] {
    return time_round_trips(setup, [&] {
      send_all(ends[0]);
      receive_all(ends[0]);
    });
  });
  close(ends[0]);
  close(ends[1]);
  return result;
}

void run_in_style(Style style, std::function<void()> body) {
  if (style != Style::kParked) return body();
  require(Guardian_Park_Threads() == 0, "Guardian_Park_Threads");
  Thread_Create(
      [](intptr_t call, intptr_t, intptr_t) { (*reinterpret_cast<decltype(body)*>(call))(); },
      reinterpret_cast<intptr_t>(&body), 0, 0);
  Thread_Run();
}

// Echoes each request, but holds the empty ones.
void serve(bool nowait) {
  short file = -1;
  require(FILE_OPEN_("$RECEIVE", 8, &file, , , nowait, kReceiveDepth,
                     ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) == 0,
          "FILE_OPEN_");
  for (;;) {
    int count = 0;
    zsys_ddl_receiveinformation_def info;
    file = -1;
    require(READUPDATEXL(0, buffer, sizeof(buffer), &count) == 0 &&
                (!nowait || AWAITIOXL(&file, , &count) == 0),
            "READUPDATEXL");
    FILE_GETRECEIVEINFO_(&info);
    const bool is_read = info.z_iotype == ZSYS_VAL_RCV_IOTYPE_READ;
    if (count > 0 || is_read) REPLYXL(buffer, is_read ? kLargest : count, , info.z_messagetag);
  }
}

short open_server(int nowait_depth) {
  short file = -1;
  for (int tries = 0; tries < 1000; ++tries) {
    if (FILE_OPEN_("$ECHO", 5, &file, , , nowait_depth) != 14) break;
    PROCESS_DELAY_(1000);
  }
  require(file > 0, "FILE_OPEN_");
  return file;
}

double request(const Setup& setup) {
  const bool nowait = setup.style == Style::kNowait;
  const short file = open_server(nowait ? 1 : 0);
  CONTROLMESSAGESYSTEM(1, 4095);
  for (int i = 0; i < setup.idle_opens; ++i) {
    const short idle = open_server(1);
    if (i < setup.held_requests) require(WRITEX(idle, "", 0) == CCE, "WRITEX");
  }
  return time_round_trips(setup, [&] {
    int count = 0;
    short any = -1;
    if (setup.size == kLargest) {
      return require(FILE_WRITE64_(file, buffer, kLargest) == 0 &&
                         FILE_READ64_(file, buffer, kLargest, &count) == 0 && count == kLargest,
                     "FILE_READ64_");
    }
    require(WRITEREADX(file, buffer, setup.size, setup.size, &count) == CCE &&
                (!nowait || (AWAITIOX(&any, , &count) == CCE && any == file)) &&
                count == setup.size,
            "WRITEREADX");
  });
}

double guardian(const Setup& setup) {
  const auto server = [&] {
    setenv("GUARDIAN_NAME", "$ECHO", 1);
    run_in_style(setup.style, [&] { serve(setup.style == Style::kNowait); });
  };
  return between_processes(setup, server, [&] {
    double result = 0;
    run_in_style(setup.style, [&] { result = request(setup); });
    return result;
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder = std::filesystem::temp_directory_path() / "guardian-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "mkdtemp");
  setenv("GUARDIAN_DIR", folder.c_str(), 1);
  unsetenv("GUARDIAN_NAME");
  bench::allow_connections(4047);

  const bench::Suite suite("Guardian messaging", argc, argv);
  const auto against_sockets = [&](const char* name, Setup setup, double target = 1.15) {
    suite.compare(name, "ns", [&] { return guardian(setup); },
                  {{"Unix socket", [&] { return bare_sockets(setup); }, bench::at_most(target)}});
  };
  against_sockets("round trip, 64 B, waited", {64});
  against_sockets("round trip, 4 KiB, waited", {4096});
  against_sockets("round trip, 56 KiB, waited", {57344});
  against_sockets("round trip, 64 B, waited, two cores", {64, Style::kWaited, true});
  against_sockets("round trip, 64 B, nowait", {64, Style::kNowait}, 1.5);
  against_sockets("round trip, 64 B, parked", {64, Style::kParked}, 1.25);
  against_sockets("round trip, 2 MiB, waited", {kLargest}, 1.25);

  const auto against_one_open = [&](const char* name, Setup setup) {
    suite.compare(
        name, "ns", [&] { return guardian(setup); },
        {{"one open", [] { return guardian({64, Style::kNowait}); }, bench::at_most(1.2)}}, 5);
  };
  against_one_open("AWAITIOX among 4,046 idle opens", {64, Style::kNowait, false, 4046});
  // The request that is timed takes the last tag.
  against_one_open("AWAITIOX with 4,047 requests unanswered",
                   {64, Style::kNowait, false, 4046, 4046});
  std::filesystem::remove_all(folder);
}
