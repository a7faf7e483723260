#include "porting/tal/source/reader.h"

#include <gthread_cpu.h>

#include <stdexcept>

#include "porting/tal/source/lexer.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

constexpr int kNumberedToggles = 15;

}  // namespace

Reader::Reader(SourceFile& main, Files& files, const Options& options, Diagnostics& diagnostics)
    : files_(files), options_(options), diagnostics_(diagnostics), end_{&main, 1, 1, nullptr} {
  const bool native = options.dialect != Dialect::kTal;
  Switches& first = switches_.emplace_back();
  first.overflow_traps = options.dialect != Dialect::kEptal;
  first.native_rules = native;
  first.field_align = native ? FieldAlign::kAuto : FieldAlign::kShared2;

  toggles_ = {{"PTAL", native},
              {"TARGETSPECIFIED", false},
              {"ANY", false},
              {"TNS_ARCH", false},
              {"TNS_R_ARCH", false},
              {"RISC1", options.dialect == Dialect::kPtal},
              {"_TNS_E_TARGET", options.dialect == Dialect::kEptal},
              {"_X86_64_TARGET", false},
              {"_AARCH64_TARGET", false}};
  toggles_["_" GTHREAD_CPU_NAME_ "_TARGET"] = true;
  for (int number = 1; number <= kNumberedToggles; ++number) toggles_[join(number)] = false;
  for (const std::string& name : options.toggles) toggles_[upper(name)] = true;
  inputs_.push_back({.file = &main});
}

Token Reader::next() {
  while (taken_ == tokens_.size()) {
    if (inputs_.empty()) return {TokenKind::kEnd, "", "", end_, &switches_.back()};
    read_line();
  }
  return std::move(tokens_[taken_++]);
}

Location Reader::line_start() const {
  const Input& input = inputs_.back();
  return {input.file, input.line, 1, input.origin};
}

std::string_view Reader::advance() {
  Input& input = inputs_.back();
  std::string_view line = input.file->lines[input.line++];
  if (++lines_read_ > limits::kLines) {
    diagnostics_.fatal(line_start(), join("a unit may read at most ", limits::kLines, " lines"));
  }
  while (line.starts_with('\f')) line.remove_prefix(1);
  return line;
}

void Reader::read_line() {
  Input& input = inputs_.back();
  if (input.line == std::ssize(input.file->lines)) return close();
  const std::string_view line = advance();
  if (!line.starts_with('?')) {
    if (input.reading && !input.skipping) take_tokens(line);
    return;
  }
  const DirectiveLine directives(line.substr(0, input.columns), line_start());
  DirectiveLine first = directives;
  const std::string name = first.name();
  if (name == "SECTION") {
    enter_section(first.name());
  } else if (input.skipping) {
    if (name == "ENDIF" && first.name() == input.skipping->name) input.skipping.reset();
  } else if (input.reading || (name == "COLUMNS" && input.before_sections)) {
    obey(directives);
  }
}

void Reader::take_tokens(std::string_view line) {
  const Input& input = inputs_.back();
  LexedLine lexed = lex(line.substr(0, input.columns), line_start());
  if (input.columns == limits::kColumns && std::ssize(line) > input.columns) {
    const std::string_view beyond = line.substr(input.columns);
    if (lexed.ends_in_comment) {
      lexed.comment = lex(line, line_start()).comment;
    } else if (!lex(beyond, line_start()).tokens.empty()) {
      Location where = line_start();
      where.column = input.columns + 1;
      diagnostics_.warning(where, join("text past column ", input.columns, " is ignored"));
    }
  }
  if (!lexed.comment.empty()) input.file->comments[input.line] = std::move(lexed.comment);
  tokens_ = std::move(lexed.tokens);
  taken_ = 0;
  for (Token& token : tokens_) token.switches = &switches_.back();
  if (!tokens_.empty()) {
    end_ = tokens_.back().where;
    end_.column += static_cast<int>(tokens_.back().text.size());
  }
}

void Reader::enter_section(const std::string& name) {
  Input& input = inputs_.back();
  input.before_sections = false;
  input.missing_sections.erase(name);
  input.reading = input.whole || input.wanted_sections.contains(name);
  // Programs ask for the system's declarations wherever they need them, and so more than once.
  if (input.reading && input.file->is_system && !input.skipping) {
    input.reading = system_sections_read_.emplace(input.file, name).second;
  }
}

void Reader::open(std::string_view name, const std::vector<Argument>& sections,
                  const Location& where) {
  SourceFile* file = nullptr;
  try {
    file = files_.find(name, *where.file);
  } catch (const std::runtime_error& error) {
    diagnostics_.fatal(where, error.what());
  }
  // Without its declarations, every later message would mislead.
  if (file == nullptr) {
    diagnostics_.fatal(where, join("cannot find the source file ", name,
                                   " beside this one, or in a folder given with -I"));
  }
  if (std::ssize(inputs_) > limits::kSourceDepth) {
    const bool circular =
        std::ranges::any_of(inputs_, [&](const Input& open) { return open.file == file; });
    diagnostics_.fatal(where, join(circular ? file->path + " sources itself: " : "",
                                   "?SOURCE nests at most ", limits::kSourceDepth, " deep"));
  }
  Input input{.file = file,
              .origin = &keep({where, "", nullptr}),
              .columns = file->is_system ? limits::kColumns : inputs_.back().columns,
              .whole = sections.empty()};
  for (const Argument& section : sections) {
    input.wanted_sections.insert(section.name);
    input.missing_sections.emplace(section.name, section.where);
  }
  input.reading =
      input.whole && (!file->is_system || system_sections_read_.emplace(file, "").second);
  lines_read_ += limits::kLines / 100'000;  // Even an empty file takes time to find.
  inputs_.push_back(std::move(input));
}

void Reader::close() {
  const Input& input = inputs_.back();
  if (input.skipping) {
    diagnostics_.warning(
        input.skipping->where,
        join("no ?ENDIF ", input.skipping->name, " follows, so the rest of the file is skipped"));
  }
  for (const auto& [name, where] : input.missing_sections) {
    diagnostics_.warning(where, input.file->is_system
                                    ? join(name, " is not provided on Linux")
                                    : join(input.file->path, " has no section ", name));
  }
  inputs_.pop_back();
}

}  // namespace talc
