// What each directive does.

#include <charconv>

#include "porting/tal/source/reader.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

// They steer listings, the binder, or a machine that is not here.
constexpr std::string_view kIgnored =
    " ABORT ABSLIST BEGINCOMPILATION BLOCKGLOBALS CALL_SHARED CODE CODECOV COMPACT CPU CROSSREF"
    " DATAPAGES DEFEXPAND DO_TNS_SYNTAX DUMPCONS ENV ERRORFILE ERRORS EXPORT_GLOBALS EXTENDSTACK"
    " EXTENDTALHEAP FIXUP FMAP GLOBALIZED GMAP GP_OK HEAP HIGHPIN HIGHREQUESTERS ICODE INHIBITXX"
    " INNERLIST INSPECT INT32INDEX LARGESTACK LIBRARY LINES LIST LMAP MAP OLDFLTSTDFUNC OPTIMIZE"
    " OPTIMIZEFILE PAGE PEP PFS PRINTSYM REFALIGNED RELOCATE RUNNAMED SAVEABEND SAVEGLOBALS SEARCH"
    " SRL STACK SUBTYPE SUPPRESS SYMBOLPAGES SYMBOLS USEGLOBALS WARN ";

bool Switches::* switch_named(std::string_view name) {
  if (name == "ROUND") return &Switches::round;
  if (name == "OVERFLOW_TRAPS") return &Switches::overflow_traps;
  if (name == "CHECK") return &Switches::check;
  if (name == "CHECKSHIFTCOUNT") return &Switches::check_shift_count;
  if (name == "DO_PTAL") return &Switches::native_rules;
  return nullptr;
}

int number(DirectiveLine& line, std::string_view directive, int low, int high) {
  line.take('=');
  const Location where = line.where();
  const std::string digits = line.name();
  int value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || *end != 0 || value < low || value > high) {
    fail(where, '?', directive, " takes a number from ", low, " to ", high);
  }
  return value;
}

void check_toggle(const std::string& name, const Location& where, bool exists) {
  if (name.empty()) fail(where, "a toggle's name or number is missing");
  if (is_digit(name[0]) && !exists) fail(where, "a numbered toggle is one of 1 to 15");
}

}  // namespace

// line = "?" [ directive { "," directive } ]
void Reader::obey(DirectiveLine line) {
  try {
    while (!line.at_end()) {
      const bool more_may_follow = obey_one(line);
      if (line.at_end()) return;
      if (line.is_next(';')) fail(line.where(), "a directive line has no semicolon");
      if (!more_may_follow) fail(line.where(), "nothing may follow that directive on its line");
      if (!line.take(',')) fail(line.where(), "a comma must separate two directives");
    }
  } catch (const SourceError& error) {
    diagnostics_.error(error.where, error.message);
  }
}

bool Reader::obey_one(DirectiveLine& line) {
  const Location where = line.where();
  const std::string name = line.name();
  if (name.empty()) fail(where, "a directive's name is missing");
  if (name == "SOURCE") {
    const Location file_where = line.where();
    const std::string_view file = line.argument();
    if (file.empty()) fail(file_where, "?SOURCE needs the name of a file");
    open(file, list(line), file_where);
    return false;
  }
  if (name == "IF" || name == "IFNOT") {
    test_toggle(line, name == "IF");
    return false;
  }
  if (name == "ENDIF") {
    line.name();
    return false;
  }
  if (is_among(name, " SETTOG RESETTOG DEFINETOG ")) {
    set_toggles(name, line);
  } else if (name == "TARGET") {
    set_target(line);
  } else if (name == "COLUMNS") {
    set_columns(line);
  } else if (name == "FIELDALIGN") {
    set_field_align(line);
  } else if (name == "ASSERTION") {
    set_assertion(line);
  } else if (name == "SYNTAX") {
    checks_only_ = true;
  } else if (name == "INVALID_FOR_PTAL") {
    if (options_.dialect != Dialect::kTal)
      fail(where, "?INVALID_FOR_PTAL: this source is for --dialect tal");
  } else if (name == "SQL") {
    fail(where, "?SQL is not supported: there is no embedded SQL");
  } else if (name == "RP" || name == "DECS") {
    fail(where, '?', name, " is not supported: it belongs to machine-level TAL");
  } else if (name == "__EXT64") {
    fail(where, "?__EXT64 is not supported: addresses have 32 bits");
  } else if (!obey_switch(name, line, where)) {
    diagnostics_.warning(where, join('?', name, " is not a known directive, and is ignored"));
    skip_arguments(line);
  }
  return true;
}

// X, NOX, PUSHX or POPX.
bool Reader::obey_switch(std::string name, DirectiveLine& line, const Location& where) {
  if (is_among(name, " NO PUSH POP ")) name += line.name();
  for (const std::string_view prefix : {"", "NO", "PUSH", "POP"}) {
    if (!name.starts_with(prefix)) continue;
    const std::string base = name.substr(prefix.size());
    if (is_among(base, kIgnored) || (prefix == "NO" && base == "SQL")) {
      skip_arguments(line);
      return true;
    }
    const auto setting = switch_named(base);
    if (setting == nullptr) continue;
    std::vector<bool>& saved = pushed_[base];
    if (prefix == "PUSH") {
      saved.push_back(switches_.back().*setting);
    } else if (prefix != "POP") {
      change_switches().*setting =
          prefix.empty() || (base == "DO_PTAL" && options_.dialect != Dialect::kTal);
    } else if (saved.empty()) {
      diagnostics_.warning(where, join('?', name, " has no ?PUSH", base, " before it"));
    } else {
      change_switches().*setting = saved.back();
      saved.pop_back();
    }
    return true;
  }
  return false;
}

// "(" argument { "," argument } ")", which goes on over lines that begin with "?".
std::vector<Reader::Argument> Reader::list(DirectiveLine& line) {
  std::vector<Argument> arguments;
  const Location opening = line.where();
  if (!line.take('(')) return arguments;
  while (!line.take(')')) {
    const Input& input = inputs_.back();
    if (line.at_end()) {
      if (input.line == std::ssize(input.file->lines)) fail(opening, "this list is never closed");
      const std::string_view more = advance().substr(0, input.columns);
      if (more.starts_with('?')) {
        line = DirectiveLine(more, line_start());
      } else if (!DirectiveLine(join('?', more), line_start()).at_end()) {
        --inputs_.back().line;
        fail(opening, "this list is not closed; each line that continues it must begin with ?");
      }
    } else if (!line.take(',')) {
      const Location where = line.where();
      const bool quoted = line.is_next('"');
      arguments.push_back({upper(line.argument()), where});
      if (arguments.back().name.empty() && !quoted) fail(where, "a name is missing from this list");
    }
  }
  return arguments;
}

void Reader::skip_arguments(DirectiveLine& line) {
  while (!line.at_end() && !line.is_next(',') && !line.is_next(';')) {
    if (line.is_next('(')) {
      list(line);
    } else if (!line.take(')')) {
      line.argument();
    }
  }
}

void Reader::set_toggles(const std::string& directive, DirectiveLine& line) {
  const bool has_parentheses = line.is_next('(');
  std::vector<Argument> names = list(line);
  while (!has_parentheses && !line.at_end() && (names.empty() || line.take(','))) {
    const Location where = line.where();
    names.push_back({line.name(), where});
  }
  if (names.empty() && directive != "DEFINETOG") {
    for (auto& [name, is_on] : toggles_) {
      if (is_digit(name[0])) is_on = directive == "SETTOG";
    }
  }
  for (const auto& [name, where] : names) {
    check_toggle(name, where, toggles_.contains(name));
    bool& is_on = toggles_[name];
    if (directive != "DEFINETOG") is_on = directive == "SETTOG";
  }
}

void Reader::test_toggle(DirectiveLine& line, bool wanted) {
  const Location where = line.where();
  const std::string name = line.name();
  const auto toggle = toggles_.find(name);
  check_toggle(name, where, toggle != toggles_.end());
  if ((toggle != toggles_.end() && toggle->second) != wanted)
    inputs_.back().skipping = {name, where};
  if (toggle == toggles_.end()) {
    fail(where, "the toggle ", name,
         " does not exist; create it with ?DEFINETOG, ?SETTOG or ?RESETTOG");
  }
}

void Reader::set_target(DirectiveLine& line) {
  constexpr std::string_view kTargets = " ANY TNS_ARCH TNS_R_ARCH RISC1 _TNS_E_TARGET ";
  line.take('=');
  const Location where = line.where();
  const std::string target = line.name();
  if (!is_among(target, kTargets))
    fail(where, "?TARGET takes one of", kTargets.substr(0, kTargets.size() - 1));
  for (auto& [name, is_on] : toggles_) {
    if (is_among(name, kTargets)) is_on = name == target;
  }
  toggles_["TARGETSPECIFIED"] = true;
}

void Reader::set_columns(DirectiveLine& line) {
  constexpr int kFewest = 12;
  inputs_.back().columns = number(line, "COLUMNS", kFewest, limits::kColumns);
  line.cut(inputs_.back().columns);
}

void Reader::set_field_align(DirectiveLine& line) {
  static const std::map<std::string, FieldAlign> kModes = {{"SHARED2", FieldAlign::kShared2},
                                                           {"SHARED8", FieldAlign::kShared8},
                                                           {"AUTO", FieldAlign::kAuto},
                                                           {"PLATFORM", FieldAlign::kPlatform},
                                                           {"NODEFAULT", FieldAlign::kNoDefault}};
  const Location where = line.where();
  const std::vector<Argument> arguments = list(line);
  if (arguments.size() != 1 || !kModes.contains(arguments[0].name)) {
    fail(where,
         "?FIELDALIGN takes one of (SHARED2), (SHARED8), (AUTO), (PLATFORM) and (NODEFAULT)");
  }
  if (options_.dialect != Dialect::kTal)
    change_switches().field_align = kModes.at(arguments[0].name);
}

void Reader::set_assertion(DirectiveLine& line) {
  const int level = number(line, "ASSERTION", 0, INT16_MAX);
  const std::string procedure = line.take(',') ? line.name() : "";
  if (procedure.empty())
    fail(line.where(), "?ASSERTION takes a level, a comma and a procedure's name");
  Switches& switches = change_switches();
  switches.assertion_level = level;
  switches.assertion_procedure = procedure;
}

}  // namespace talc
