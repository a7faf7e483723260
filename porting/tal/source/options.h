// What the command line says about a unit.

#ifndef PORTING_TAL_SOURCE_OPTIONS_H_
#define PORTING_TAL_SOURCE_OPTIONS_H_

#include <string>
#include <vector>

namespace talc {

enum class Dialect { kTal, kPtal, kEptal };

struct Options {
  Dialect dialect = Dialect::kPtal;
  std::vector<std::string> search_path;     // For ?SOURCE, after the folder of the file that asks.
  std::vector<std::string> system_folders;  // Of EXTDECS0, THREADS and the like.
  std::vector<std::string> toggles;         // On from the start.
  bool line_directives = true;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_OPTIONS_H_
