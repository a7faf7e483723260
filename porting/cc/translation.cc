#include "porting/cc/translation.h"

#include <iostream>

#include "porting/cc/declarations.h"
#include "porting/cc/fieldalign.h"
#include "porting/cc/functions.h"
#include "porting/cc/pragmas.h"
#include "porting/cc/unit.h"

namespace cc {

namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::string escaped_for_make(const std::string& name) {
  std::string escaped;
  for (const char c : name.starts_with("./") ? name.substr(2) : name) {
    if (c == ' ' || c == '\t' || c == '#') escaped += '\\';
    if (c == '$') escaped += '$';
    escaped += c;
  }
  return escaped;
}

// The compilers spare a comment or a macro these warnings, but preprocessed text shows neither.
std::string silenced_warnings(bool is_clang) {
  Words warnings = {"implicit-fallthrough", "tautological-compare", "unused-value"};
  if (is_clang)
    driver::append(warnings, {"parentheses-equality", "self-assign", "gnu-line-marker"});
  // A floating structure is packed to bytes, whatever it holds.
  if (!is_clang) warnings.emplace_back("packed-not-aligned");
  std::string pragmas;
  for (const std::string& warning : warnings) {
    pragmas += "#pragma GCC diagnostic ignored \"-W" + warning + "\"\n";
  }
  return pragmas;
}

}  // namespace

Translation::Translation(const CommandLine& line, const Argument& source, const Compiler& compiler,
                         fs::path folder)
    : line_(line),
      source_(source),
      compiler_(compiler),
      folder_(std::move(folder)),
      name_(source.words[0]) {
  fs::create_directories(folder_ / "copies");
  fs::path file = name_;
  // A pipe can be read only once.
  if (name_ == "-" || fs::is_fifo(file)) {
    file = folder_ / file.filename();
    driver::write_file(file, driver::read_file(name_ == "-" ? "/dev/stdin" : name_));
    if (name_ == "-") name_ = "<stdin>";
  }
  rewritten_.main = file;
  if (is_preprocessed() || source.language == "assembler-with-cpp") return;
  rewritten_ = rewrite_sources(file, name_, compiler.include_path, folder_ / "copies");
  rewritten_.may_need_second_step |= !line.values("-include").empty();
}

std::optional<std::string> Translation::run_preprocessor(const Words& options) {
  Words command = compiler_.command;
  driver::append(command, options);
  if (!rewritten_.originals.empty()) {
    // For an #include whose name comes from a macro.
    const fs::path beside = fs::path(name_).parent_path();
    driver::append(command, {"-iquote", beside.empty() ? "." : beside});
  }
  driver::append(command, {"-x", source_.language, rewritten_.main});
  if (driver::run(command, {.out = folder_ / "output"}) != 0) return std::nullopt;
  return driver::read_file(folder_ / "output");
}

std::optional<std::string> Translation::dependencies() {
  if (is_preprocessed()) return "";
  const Dependencies& wanted = line_.dependencies;
  Words options = wanted.options;
  driver::append(options, {wanted.kind, "-w"});
  if (!wanted.has_target && !line_.output.empty() && !wanted.is_all_that_is_wanted &&
      !line_.only_preprocesses) {
    driver::append(options, {"-MQ", line_.output});
  }
  std::optional<std::string> rule = run_preprocessor(options);
  if (!rule) return rule;
  for (const auto& [copy, original] : rewritten_.originals) {
    const bool is_file = !original.empty() && original != "<stdin>";
    if (!is_file) replace_all(*rule, escaped_for_make(copy) + ":\n", "");
    replace_all(*rule, escaped_for_make(copy), is_file ? escaped_for_make(original) : "");
  }
  return rule;
}

std::optional<std::string> Translation::preprocessed() {
  if (is_preprocessed()) return second_step(driver::read_file(rewritten_.main));
  std::optional<std::string> text = run_preprocessor({"-E"});
  if (!text) return text;
  for (const auto& [copy, original] : rewritten_.originals) {
    replace_all(*text, quote(copy), quote(original.empty() ? "<cextdecs>" : original));
  }
  // Without line markers there is no telling the program's structures from the system's.
  if (!rewritten_.may_need_second_step || line_.has("-P") || line_.has("-dM")) return text;
  return second_step(*text);
}

std::optional<std::string> Translation::second_step(const std::string& text) {
  Unit unit(text, source_.is_cxx());
  if (unit.size() > 0)
    unit.insert_before(0, unit.as_lines(silenced_warnings(compiler_.is_clang), 0));
  for (Index i = 0; i < unit.size(); ++i) {
    if (unit.is_pragma(i) && is_ignorable_pragma(parts_of(unit.token(i)))) unit.replace(i, "");
  }
  Declarations declarations = read_declarations(unit);
  apply_function_attributes(unit, compiler_.is_clang);
  lay_out(unit, declarations);
  reorder_initializers(unit, declarations);
  bool has_errors = false;
  for (const Message& message : unit.messages()) {
    if (message.is_error || !line_.has("-w")) std::cerr << message.text << '\n';
    has_errors |= message.is_error;
  }
  return has_errors ? std::nullopt : std::optional(unit.render());
}

std::optional<Words> Translation::arguments() {
  if (is_preprocessed() ||
      (rewritten_.may_need_second_step && !source_.language.ends_with("header"))) {
    const std::optional<std::string> text = preprocessed();
    if (!text) return std::nullopt;
    // The compiler names its outputs after this file.
    const fs::path file = folder_ / rewritten_.main.filename().replace_extension(".i");
    driver::write_file(file, *text);
    return Words{"-x", source_.is_cxx() ? "c++-cpp-output" : "cpp-output", file};
  }
  Words words = {"-x", source_.language, rewritten_.main};
  // #line does not change the unit's own name in the debug information. GCC would misread an =.
  if (!rewritten_.originals.empty() && name_.find('=') == std::string::npos) {
    words.push_back("-ffile-prefix-map=" + rewritten_.main.parent_path().string() +
                    "/=" + fs::path(name_).remove_filename().string());
  }
  return words;
}

}  // namespace cc
