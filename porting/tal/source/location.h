// Source files, and places in them.

#ifndef PORTING_TAL_SOURCE_LOCATION_H_
#define PORTING_TAL_SOURCE_LOCATION_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace talc {

struct SourceFile {
  std::string path;
  std::string text;
  std::vector<std::string_view> lines;  // Into `text`, without their ends.
  std::map<int, std::string> comments;  // By line, as far as the file has been read.
  bool is_system = false;               // One of those that come with the compiler.
};

struct Origin;

struct Location {
  const SourceFile* file = nullptr;
  int line = 0;  // Both count from 1.
  int column = 0;
  const Origin* origin = nullptr;  // Null in the text of the main file.
};

// The ?SOURCE, or the use of a DEFINE, that brought some text into the program.
struct Origin {
  Location from;
  std::string_view define;  // Its name; empty for a ?SOURCE.
  const void* definition = nullptr;
};

// The place itself; or, for text from a DEFINE, where the outermost one was used.
inline Location outside_defines(Location where) {
  while (where.origin != nullptr && !where.origin->define.empty()) where = where.origin->from;
  return where;
}

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_LOCATION_H_
