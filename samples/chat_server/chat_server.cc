// A chat room: each line that a guest sends goes to all the others. Try it with netcat.
//
//   guest's reader --> said --> broadcaster --> outbox --> guest's writer
//
// Only a guest's own writer ever waits for its socket, so a slow guest holds up nobody.

#include <array>
#include <boost/program_options.hpp>
#include <csignal>
#include <iostream>
#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>
#include <threadimp/threadimp.hpp>

namespace {

using threadimp::Channel;
using threadimp::Socket;
using Text = std::shared_ptr<const std::string>;

constexpr size_t kLongestLine = 4096;
constexpr size_t kOutboxLines = 1024;

struct Guest {
  Socket socket;
  Channel<Text> outbox{kOutboxLines};
};

struct Line {
  long speaker;
  Text text;
};

// Threads take turns, so it needs no lock.
struct Room {
  std::map<long, Guest> guests;
  Channel<Line> said;  // With no buffer, so that nobody speaks faster than lines go out.
};

Text text_of(std::string line) { return std::make_shared<std::string>(std::move(line) + '\n'); }

// False if the guest is too far behind, or there is no memory to keep the line for it.
bool offer(const Guest& guest, const Text& text) try {
  return guest.outbox.try_send(text) != threadimp::ChannelStatus::timeout;
} catch (const std::exception&) {
  return false;
}

void broadcast(const std::shared_ptr<Room>& room) {
  for (const Line& line : room->said) {
    for (const auto& [number, guest] : room->guests) {
      if (number != line.speaker && !offer(guest, line.text)) {
        guest.socket.shutdown(SHUT_RDWR);  // This ends both of its threads.
      }
    }
    // Many may be waiting to speak, and the writers need a turn for each line to keep up.
    threadimp::this_thread::yield();
  }
}

void write_to(const Guest& guest) try {
  for (const Text& text : guest.outbox) guest.socket.write_all(*text);
} catch (const std::exception&) {
  guest.socket.shutdown(SHUT_RDWR);
}

// Not inlined, so that a silent guest's frames hold no buffer.
[[gnu::noinline]] bool read_more(const Socket& socket, std::string& input) {
  std::array<char, 1024> buffer;
  const size_t size = socket.read(buffer);
  input.append(buffer.data(), size);
  return size > 0;
}

void read_from(const Socket& socket, long number, const Channel<Line>& said) {
  std::string input;
  while (socket.wait_readable() && read_more(socket, input)) {
    for (size_t end = 0; (end = input.find('\n')) <= kLongestLine; input.erase(0, end + 1)) {
      const size_t length = end > 0 && input[end - 1] == '\r' ? end - 1 : end;
      said.send(Line{number,
                     text_of("guest " + std::to_string(number) + ": " + input.substr(0, length))});
    }
    if (input.size() > kLongestLine) throw std::length_error("line too long");
  }
}

void host(const std::shared_ptr<Room>& room, long number, const Socket& socket) try {
  const std::string name = "guest " + std::to_string(number);
  const Guest guest{socket};
  guest.outbox.send(text_of("* you are " + name));
  threadimp::Scope writer;
  room->guests.emplace(number, guest);
  const char* reason = "";
  try {
    writer.spawn(write_to, guest);
    room->said.send(Line{number, text_of("* " + name + " joined")});
    read_from(socket, number, room->said);
  } catch (const std::length_error&) {
    reason = ": line too long";
  } catch (const std::exception&) {
    reason = ": connection lost";
  }
  room->guests.erase(number);
  guest.outbox.close();
  room->said.send(Line{number, text_of("* " + name + " left" + reason)});
  if (!writer.join_for(std::chrono::seconds(1))) writer.cancel();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  // A lack of memory ends this guest and no other.
}

void admit(const Socket& listener, const threadimp::ScopeHandle& everyone,
           const std::shared_ptr<Room>& room, long number) try {
  everyone.spawn(host, room, number, listener.accept());
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // A lack of memory costs the newcomer its connection, and the server goes on.
} catch (const std::system_error& error) {
  if (error.code() != std::errc::not_enough_memory) throw;
}

void run(const Socket& listener) {
  const auto room = std::make_shared<Room>();
  threadimp::Scope scope;
  scope.spawn([stop = threadimp::Signals{SIGINT, SIGTERM}, everyone = scope.handle()] {
    stop.wait();
    everyone.cancel();
  });
  scope.spawn(broadcast, room);
  scope.spawn([listener, room, everyone = scope.handle()] {
    for (long number = 1;; ++number) admit(listener, everyone, room, number);
  });
  std::cout << "listening on " << listener.local_address() << std::endl;
  scope.join();
}

}  // namespace

int main(int argc, char** argv) try {
  namespace po = boost::program_options;
  po::options_description options("Passes each guest's lines to the others. Options");
  options.add_options()("help,h", "show this")(
      "listen", po::value<std::string>()->default_value("127.0.0.1:7000"), "ADDRESS:PORT");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  if (given.contains("help")) {
    std::cout << options;
    return 0;
  }
  run(Socket::listen(given["listen"].as<std::string>()));
} catch (const std::exception& error) {
  std::cerr << "chat_server: " << error.what() << '\n';
  return 1;
}
