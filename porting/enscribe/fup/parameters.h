// A file's attributes as the parameters of SET, CREATE and ALTER.

#ifndef PORTING_ENSCRIBE_FUP_PARAMETERS_H_
#define PORTING_ENSCRIBE_FUP_PARAMETERS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "porting/enscribe/fup/disk_file.h"

namespace enscribe::fup {

struct Parameters {
  // Each takes one parameter from the command.
  void set(Command& command);
  void alter(Command& command);
  void reset(Command& command);

  // The attributes with their defaults. Throws, and says why, if no file could have them.
  [[nodiscard]] Attributes checked() const;

  // Each as SET would take it.
  [[nodiscard]] std::vector<std::string> texts() const;

  // A key file that has not been named yet is an empty name.
  Attributes attributes;
  bool creates_key_files = true;
};

// U, R, E or K.
std::string type_text(Structure structure);

int take_key_file_number(Command& command);

// What PAD, TRIM and NULL take: "c", or a number.
char take_byte(Command& command);

}  // namespace enscribe::fup

#endif  // PORTING_ENSCRIBE_FUP_PARAMETERS_H_
