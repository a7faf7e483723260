// A chat room: each line that a guest sends goes to all the others. Try it with netcat.
//
//   guest's reader --> said --> broadcaster --> outbox --> guest's writer
//
// Only a guest's own writer ever waits for its socket, so a slow guest holds up nobody.

#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <system_error>
#include <threadimp/threadimp.hpp>

#include "samples/serving/serving.h"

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

// Returns the end of the line that says why the guest has left.
const char* read_from(const Socket& socket, long number, const Channel<Line>& said) {
  threadimp::Stream input(socket);
  std::error_code error;
  while (const auto line = input.read_line(kLongestLine, error)) {
    said.send(Line{number, text_of(("guest " + std::to_string(number) + ": ").append(*line))});
  }
  if (error == std::errc::message_size) return ": line too long";
  return error ? ": connection lost" : "";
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
    reason = read_from(socket, number, room->said);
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

}  // namespace

int main(int argc, char** argv) try {
  const auto listener = serving::listen_as_told(
      argc, argv, "Passes each guest's lines to the others", "127.0.0.1:7000");
  if (!listener) return 0;
  const auto room = std::make_shared<Room>();
  threadimp::Scope scope;
  scope.spawn(broadcast, room);
  long guests = 0;
  serving::admit_until_signal(
      *listener, [&](const Socket& guest) { scope.spawn(host, room, ++guests, guest); });
  scope.cancel();
} catch (const std::exception& error) {
  std::cerr << "chat_server: " << error.what() << '\n';
  return 1;
}
