// The attributes that SET SERVER and SET PATHWAY know, and how the value of each is read.

#ifndef PORTING_PATHWAY_DEFINITION_ATTRIBUTES_H_
#define PORTING_PATHWAY_DEFINITION_ATTRIBUTES_H_

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "porting/commands/command.h"

namespace pathway {

// One value of an attribute. Names of files are complete, so it means the same in any process.
struct Setting {
  std::string text;                  // As it is typed after the attribute's name.
  std::vector<std::string> words{};  // The names and strings in it.
  std::vector<int> numbers{};        // A time is in seconds.
  std::string key{};                 // Settings with different keys accumulate, as PARAMs do.
};

struct Attribute {
  std::string_view name;
  Setting (*read)(commands::Command&);
  std::string_view usual = {};  // The text of its default, if it has one.
  bool is_list = false;         // Commas part its settings.
};

// In the order in which INFO lists them.
std::span<const Attribute> server_attributes();
std::span<const Attribute> pathway_attributes();

// An ASSIGN's numbers are the seven fields of its message after the file name, or this.
constexpr int kNotGiven = -1;

// "n SECS", "n MINS" or "n HRS".
std::chrono::seconds read_time(commands::Command& command);

// In upper case.
std::string read_class_name(commands::Command& command);

// As a string of a command, or as a bare word if it can be one.
std::string spelled(std::string_view text);

}  // namespace pathway

#endif  // PORTING_PATHWAY_DEFINITION_ATTRIBUTES_H_
