// A record is a line, to both the terminal and the text file.

#ifndef PORTING_GUARDIAN_DEVICES_LINES_H_
#define PORTING_GUARDIAN_DEVICES_LINES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/messaging/operation.h"

namespace guardian {

// Takes no more from its descriptor than the line, since stdio and other processes may share it.
class LineReader {
 public:
  explicit LineReader(int fd) : fd_(fd) {}

  // Puts the next line, or as much of it as the operation has room for, in the operation's input,
  // without its LF or CR LF. Nothing if the line has yet to come. It never waits.
  std::optional<Status> read(Operation& operation);

 private:
  // Adds to the text, up to the end of a line. Error 40 if there is nothing to add yet.
  Error fill();

  const int fd_;
  std::string text_;
  bool is_first_line_ = true;
  bool was_cut_ = false;  // The latest read ended for lack of room.
};

// Writes the three parts, and waits if the descriptor is full.
Error write_line(int fd, std::string_view before, std::string_view text, std::string_view after);

// What CONTROL 1 writes; nothing for a parameter that it does not know.
std::optional<std::string> forms_control(int parameter);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_LINES_H_
