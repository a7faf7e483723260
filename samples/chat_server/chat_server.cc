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
#include <stdexcept>
#include <string>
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
  std::string text;
};

// Threads take turns, so it needs no lock.
struct Room {
  std::map<long, Guest> guests;
  Channel<Line> said;  // With no buffer, so that nobody speaks faster than lines go out.
};

void broadcast(const std::shared_ptr<Room>& room) {
  for (Line& line : room->said) {
    const Text text = std::make_shared<std::string>(std::move(line.text) + '\n');
    for (const auto& [number, guest] : room->guests) {
      if (number != line.speaker &&
          guest.outbox.try_send(text) == threadimp::ChannelStatus::timeout) {
        guest.socket.shutdown(SHUT_RDWR);  // Too far behind. This ends both of its threads.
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
      said.send(Line{number, "guest " + std::to_string(number) + ": " + input.substr(0, length)});
    }
    if (input.size() > kLongestLine) throw std::length_error("line too long");
  }
}

void host(const std::shared_ptr<Room>& room, long number, const Socket& socket) {
  const std::string name = "guest " + std::to_string(number);
  const Guest guest{socket};
  guest.outbox.send(std::make_shared<const std::string>("* you are " + name + '\n'));
  room->guests.emplace(number, guest);
  threadimp::Scope writer;
  std::string reason;
  try {
    writer.spawn(write_to, guest);
    room->said.send(Line{number, "* " + name + " joined"});
    read_from(socket, number, room->said);
  } catch (const std::length_error& error) {
    reason = std::string(": ") + error.what();
  } catch (const std::system_error&) {
    reason = ": connection lost";
  }
  room->guests.erase(number);
  guest.outbox.close();
  room->said.send(Line{number, "* " + name + " left" + reason});
  if (!writer.join_for(std::chrono::seconds(1))) writer.cancel();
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
    for (long number = 1;; ++number) everyone.spawn(host, room, number, listener.accept());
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
