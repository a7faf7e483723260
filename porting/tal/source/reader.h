// Turns a unit's lines into tokens, and obeys the directives between them.

#ifndef PORTING_TAL_SOURCE_READER_H_
#define PORTING_TAL_SOURCE_READER_H_

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/directive_line.h"
#include "porting/tal/source/files.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/options.h"
#include "porting/tal/source/token.h"

namespace talc {

class Reader {
 public:
  Reader(SourceFile& main, Files& files, const Options& options, Diagnostics& diagnostics);

  Token next();

  // Locations point to their origins, which must last as long as the files do.
  const Origin& keep(const Origin& origin) { return origins_.emplace_back(origin); }

  // Whether ?SYNTAX asked for no output.
  [[nodiscard]] bool checks_only() const { return checks_only_; }

 private:
  struct Argument {
    std::string name;  // In upper case.
    Location where;
  };

  // A file that is being read.
  struct Input {
    SourceFile* file = nullptr;
    const Origin* origin = nullptr;
    int line = 0;  // The latest that was read.
    int columns = limits::kColumns;
    bool whole = true;
    std::map<std::string, Location> missing_sections = {};
    std::set<std::string> wanted_sections = {};
    bool before_sections = true;
    bool reading = true;                    // False in a section that is not wanted.
    std::optional<Argument> skipping = {};  // The toggle whose ENDIF ends the skip.
  };

  // reader.cc
  void read_line();
  std::string_view advance();
  [[nodiscard]] Location line_start() const;
  void take_tokens(std::string_view line);
  void enter_section(const std::string& name);
  void open(std::string_view name, const std::vector<Argument>& sections, const Location& where);
  void close();

  // directives.cc
  void obey(DirectiveLine line);
  bool obey_one(DirectiveLine& line);
  bool obey_switch(std::string name, DirectiveLine& line, const Location& where);
  void set_toggles(const std::string& directive, DirectiveLine& line);
  void set_target(DirectiveLine& line);
  void set_columns(DirectiveLine& line);
  void set_field_align(DirectiveLine& line);
  void set_assertion(DirectiveLine& line);
  void test_toggle(DirectiveLine& line, bool wanted);
  std::vector<Argument> list(DirectiveLine& line);
  void skip_arguments(DirectiveLine& line);
  Switches& change_switches() { return switches_.emplace_back(switches_.back()); }

  Files& files_;
  const Options& options_;
  Diagnostics& diagnostics_;
  std::vector<Input> inputs_;
  std::deque<Origin> origins_;
  std::deque<Switches> switches_;  // The last is in force.
  std::map<std::string, std::vector<bool>> pushed_;
  std::map<std::string, bool> toggles_;
  std::set<std::pair<const SourceFile*, std::string>> system_sections_read_;
  std::vector<Token> tokens_;  // Of the current line.
  std::size_t taken_ = 0;
  Location end_;
  long lines_read_ = 0;
  bool checks_only_ = false;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_READER_H_
