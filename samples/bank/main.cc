// A debit-credit bank in three Guardian processes: it starts them, and waits for the audit.

#include <getopt.h>
#include <guardian.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "samples/bank/bank.h"

namespace {

constexpr char kUsage[] = R"(usage: bank [--transfers N] [--in-flight N]
Starts $AUTH, $BANK and a requester, which makes transfers and then audits the books.
  --transfers N  how many to make, up to 10000000 (default 20000)
  --in-flight N  how many to keep outstanding, up to 210 (default 120)
)";

int number(const char* text, int most) {
  int value = 0;
  const char* end = text + std::strlen(text);
  if (std::from_chars(text, end, value).ptr != end || value < 1 || value > most) {
    std::fprintf(stderr, "bank: %s is not a number from 1 to %d\n", text, most);
    std::exit(2);
  }
  return value;
}

pid_t start(const char* name, void (*program)()) {
  const pid_t child = fork();
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv("GUARDIAN_NAME", name, 1);
  program();
  std::exit(0);
}

bool succeeds(pid_t child) {
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// A folder of its own lets any number of banks run at once.
char folder[4096];
pid_t folder_owner;

void remove_folder() {
  std::error_code ignored;
  if (getpid() == folder_owner) std::filesystem::remove_all(folder, ignored);
}

}  // namespace

int main(int argc, char** argv) {
  int transfers = 20'000;
  int in_flight = 120;
  const option options[] = {{"transfers", required_argument, nullptr, 't'},
                            {"in-flight", required_argument, nullptr, 'i'},
                            {"help", no_argument, nullptr, 'h'},
                            {}};
  for (int choice = 0; (choice = getopt_long(argc, argv, "h", options, nullptr)) != -1;) {
    if (choice == 't') {
      transfers = number(optarg, 10'000'000);
    } else if (choice == 'i') {
      in_flight = number(optarg, bank::kMaxInFlight);
    } else {
      std::fputs(kUsage, choice == 'h' ? stdout : stderr);
      return choice == 'h' ? 0 : 2;
    }
  }

  (std::filesystem::temp_directory_path() / "bank-XXXXXX")
      .native()
      .copy(folder, sizeof(folder) - 1);
  if (mkdtemp(folder) == nullptr) {
    std::perror(folder);
    return 1;
  }
  folder_owner = getpid();
  std::atexit(remove_folder);
  setenv("GUARDIAN_DIR", folder, 1);

  const pid_t authorizer = start("$AUTH", bank::run_authorizer);
  const pid_t server = start("$BANK", bank::run_server);
  const bool balanced = bank::run_requester(transfers, in_flight);
  // Each server stops when its last opener has gone.
  const bool stopped_well = succeeds(server) && succeeds(authorizer);
  std::puts(balanced ? "The books balance." : "The books DO NOT balance.");
  return balanced && stopped_well ? 0 : 1;
}
