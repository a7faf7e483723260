// A shell that runs resident commands for many connections at once, in one process. Each line is a
// command and its arguments.

#include <getopt.h>
#include <resident.h>
#include <threadimp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

extern "C" const Resident_Program resident_program_echo;
extern "C" const Resident_Program resident_program_sum;

namespace {

constexpr size_t kLongestLine = 1024;
constexpr int64_t kIdleTimeout = 600'000'000;

// The command prints into memory, since stdio itself would block every thread on a slow client.
std::string run_command(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.empty()) return "";
  std::vector<char*> argv(words.size());
  for (size_t index = 0; index < words.size(); ++index) argv[index] = words[index].data();

  // On the heap: the command updates these while this swapped thread's frames are away.
  const auto output = std::make_unique<std::pair<char*, size_t>>();
  Resident_Options options = RESIDENT_OPTIONS_INIT;
  options.output = options.errors = open_memstream(&output->first, &output->second);
  if (options.output == nullptr) return "out of memory\n";

  Resident_Invocation* invocation = nullptr;
  int status = 0;
  int error =
      Resident_Start(argv[0], static_cast<int>(argv.size()), argv.data(), &options, &invocation);
  if (error == 0) error = Resident_Wait(invocation, -1, &status);
  if (error != 0) {
    std::fprintf(options.output, "%s: %s\n", argv[0],
                 error == ENOENT ? "no such command; try echo or sum" : std::strerror(error));
  }
  if (status != 0) std::fprintf(options.output, "exit status %d\n", status);
  std::fclose(options.output);
  std::string text = output->first != nullptr ? output->first : "out of memory\n";
  std::free(output->first);
  return text;
}

bool send_text(int fd, const std::string& text) {
  return Thread_Write_All(fd, text.data(), text.size(), kIdleTimeout) == text.size();
}

void converse(int fd) {
  std::string pending;
  while (true) {
    const size_t end = pending.find('\n');
    if (std::min(end, pending.size()) > kLongestLine) {
      send_text(fd, "the line is too long\n");
      return;
    }
    if (end != std::string::npos) {
      if (!send_text(fd, run_command(pending.substr(0, end)))) return;
      pending.erase(0, end + 1);
      continue;
    }
    std::array<char, 256> buffer;
    const ssize_t count = Thread_Read(fd, buffer.data(), buffer.size(), kIdleTimeout);
    if (count <= 0) return;
    pending.append(buffer.data(), count);
  }
}

void serve(intptr_t fd, intptr_t /*p2*/, intptr_t /*p3*/) {
  converse(static_cast<int>(fd));
  Thread_Close(static_cast<int>(fd));
}

}  // namespace

int main(int argc, char** argv) {
  const char* address = "127.0.0.1:2323";
  const std::array<option, 3> options{
      {{"listen", required_argument, nullptr, 'l'}, {"help", no_argument, nullptr, 'h'}, {}}};
  int found = 0;
  while ((found = getopt_long(argc, argv, "h", options.data(), nullptr)) == 'l') address = optarg;
  if (found != -1 || optind < argc) {
    std::fputs(
        "usage: resident_shell [--listen ADDRESS:PORT]   (default 127.0.0.1:2323)\n"
        "Connect, and type commands: echo WORD..., or sum NUMBER...\n",
        found == 'h' ? stdout : stderr);
    return found == 'h' ? 0 : 2;
  }

  if (Thread_Module_Init(nullptr) != 0 || Resident_Register("echo", &resident_program_echo) != 0 ||
      Resident_Register("sum", &resident_program_sum) != 0) {
    return 1;
  }
  std::array<char, THREAD_ADDRESS_MAX> bound{};
  const int listener = Thread_Listen(address, 0);
  if (listener < 0 || Thread_Local_Address(listener, bound.data(), bound.size()) != 0) {
    std::fprintf(stderr, "resident_shell: cannot listen on %s: %s\n", address,
                 std::strerror(errno));
    return 1;
  }
  std::printf("listening on %s\n", bound.data());
  std::fflush(stdout);

  while (true) {
    const int fd = Thread_Accept(listener, nullptr, nullptr, -1);
    if (fd < 0) {
      Thread_Sleep(100'000);  // Out of descriptors, until a connection closes.
    } else if (Thread_Create(serve, fd, 0, 0) == nullptr) {
      Thread_Close(fd);
    }
  }
}
