#include "porting/cc/command_line.h"

#include <cctype>
#include <filesystem>
#include <fstream>

#include "porting/cc/tokens.h"
#include "porting/driver/command.h"

namespace cc {

namespace {

namespace fs = std::filesystem;

bool takes_value(std::string_view option) {
  return is_one_of(option, {"-o",           "-x",
                            "-I",           "-D",
                            "-U",           "-L",
                            "-l",           "-u",
                            "-T",           "-z",
                            "-e",           "-B",
                            "-MF",          "-MT",
                            "-MQ",          "-include",
                            "-imacros",     "-isystem",
                            "-iquote",      "-idirafter",
                            "-isysroot",    "-iprefix",
                            "-iwithprefix", "-Xlinker",
                            "-Xassembler",  "-Xpreprocessor",
                            "-Xclang",      "-mllvm",
                            "-target",      "--param",
                            "--sysroot",    "-aux-info",
                            "-dumpdir",     "-dumpbase"});
}

// The words of an @FILE.
Words response_words(const std::string& text) {
  Words words;
  bool is_in_word = false;
  char open_quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (open_quote == 0 && std::isspace(static_cast<unsigned char>(text[i])) != 0) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (open_quote == 0 ? text[i] == '"' || text[i] == '\'' : text[i] == open_quote) {
      open_quote = open_quote == 0 ? text[i] : '\0';
    } else {
      words.back() += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
    }
  }
  return words;
}

Words expand(const Words& words, int depth = 0) {
  Words result;
  for (const std::string& word : words) {
    if (word.starts_with('@') && fs::is_regular_file(word.substr(1))) {
      if (depth > 8) throw driver::UsageError(word + " names itself");
      driver::append(result, expand(response_words(driver::read_file(word.substr(1))), depth + 1));
    } else if (word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,")) {
      const std::size_t comma = word.find(',', 4);
      driver::append(result, {word.substr(4, comma - 4), "-MF", word.substr(comma + 1)});
    } else {
      result.push_back(word);
    }
  }
  return result;
}

std::string language_of(const fs::path& file) {
  const std::string suffix = file.extension();
  if (suffix == ".c" || file == "-") return "c";
  if (suffix == ".h") return "c-header";
  if (suffix == ".i") return "cpp-output";
  if (suffix == ".ii") return "c++-cpp-output";
  if (suffix == ".S") return "assembler-with-cpp";
  if (is_one_of(suffix, {".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP"})) return "c++";
  // Guardian's name for server.c is SERVERC.
  if (suffix.empty() && lower_case(file.string()).ends_with('c')) {
    std::string start(4, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), 4);
    if (start != "\177ELF" && start != "!<ar") return "c";
  }
  return "none";
}

bool is_source(std::string_view language) {
  return is_one_of(language, {"c", "c++", "c-header", "c++-header", "cpp-output", "c++-cpp-output",
                              "assembler-with-cpp"});
}

// Returns false if it is not one of theirs.
bool take_dependency_option(const Words& option, Dependencies& dependencies) {
  const std::string& name = option[0];
  if (is_one_of(name, {"-M", "-MM", "-MD", "-MMD"})) {
    dependencies.kind = name.starts_with("-MM") ? "-MM" : "-M";
    dependencies.is_all_that_is_wanted |= !name.ends_with('D');
  } else if (name.starts_with("-MF")) {
    dependencies.file = option.size() == 2 ? option[1] : name.substr(3);
  } else if (name.starts_with("-MT") || name.starts_with("-MQ") ||
             is_one_of(name, {"-MP", "-MG"})) {
    dependencies.has_target |= !is_one_of(name, {"-MP", "-MG"});
    driver::append(dependencies.options, option);
  } else {
    return false;
  }
  return true;
}

}  // namespace

CommandLine CommandLine::parse(const Words& given) {
  const Words words = expand(given);
  CommandLine line;
  std::string chosen_language = "none";
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!word.starts_with('-') || word == "-") {
      const std::string language = chosen_language == "none" ? language_of(word) : chosen_language;
      line.arguments.push_back(
          {is_source(language) ? Argument::kSource : Argument::kOtherFile, {word}, language});
      continue;
    }
    Words option = {word};
    if (takes_value(word)) {
      if (++i == words.size()) throw driver::UsageError(word + " needs a value");
      option.push_back(words[i]);
    }
    const std::string value = option.size() == 2 ? option[1] : word.substr(2);
    if (word.starts_with("-o")) {
      line.output = value;
    } else if (word.starts_with("-x")) {
      chosen_language = value;
    } else if (word == "-E") {
      line.only_preprocesses = true;
    } else if (is_one_of(word, {"-c", "-S", "-fsyntax-only"})) {
      line.stage.push_back(word);
    } else if (!take_dependency_option(option, line.dependencies)) {
      line.arguments.push_back({Argument::kOption, option});
    }
  }
  return line;
}

Words CommandLine::options() const {
  Words words;
  for (const Argument& argument : arguments) {
    if (argument.kind == Argument::kOption) driver::append(words, argument.words);
  }
  return words;
}

bool CommandLine::has(std::string_view option) const {
  return std::ranges::any_of(arguments,
                             [&](const Argument& each) { return each.words[0] == option; });
}

Words CommandLine::values(std::string_view option) const {
  Words values;
  for (const Argument& each : arguments) {
    if (!each.words[0].starts_with(option)) continue;
    values.push_back(each.words.size() == 2 ? each.words[1] : each.words[0].substr(option.size()));
  }
  return values;
}

}  // namespace cc
