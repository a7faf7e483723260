#include "porting/cc/procedure_names.h"

#include "porting/driver/subprocess.h"

namespace cc {

namespace {

constexpr std::string_view kSection = "GUARDIAN_SECTION_";

// Whether a body follows the parenthesis that opens at `open`.
bool is_definition(std::span<const Token> tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i + 1 < tokens.size(); ++i) {
    if (tokens[i].text == "(") ++depth;
    if (tokens[i].text == ")" && --depth == 0) return tokens[i + 1].text == "{";
  }
  return false;
}

}  // namespace

ProcedureNames::ProcedureNames(const std::filesystem::path& cextdecs) {
  const std::string text = driver::read_file(cextdecs);
  const auto add_name = [&](const Token& token) {
    if (sections_.contains(upper_case(token.text))) names_.emplace(token.text);
  };
  for (const Token& token : tokenize(text)) {
    if (token.kind != Token::kDirective) add_name(token);
    if (token.kind != Token::kDirective) continue;
    for (const Token& part : parts_of(token)) {
      if (part.text.starts_with(kSection)) sections_.emplace(part.text.substr(kSection.size()));
      add_name(part);
    }
  }
}

void ProcedureNames::add(const std::vector<std::string>& sections) {
  for (const std::string& section : sections) names_.insert(upper_case(section));
}

std::string ProcedureNames::claim(std::span<const Token> tokens, std::size_t index) {
  std::string name;
  if (tokens[index].kind == Token::kDirective) {
    const std::vector<Token> parts = parts_of(tokens[index]);
    if (parts.size() < 2 || parts[0].text != "define") return "";
    name = *macros_.emplace(parts[1].text).first;
    if (!names_.contains(name)) return "";
  } else {
    if (index == 0 || index + 1 == tokens.size() || tokens[index + 1].text != "(" ||
        !names_.contains(tokens[index].text)) {
      return "";
    }
    std::size_t type = index - 1;
    while (type > 0 && tokens[type].text == "*") --type;
    const std::string_view before = tokens[type].text;
    // After a variable and a star it may be a factor; after a macro, such as CALL, a statement.
    const bool follows_type =
        is_one_of(before, {"void", "char", "short", "int", "long", "const"}) ||
        (type == index - 1 && tokens[type].kind == Token::kWord && !precedes_expression(before) &&
         !macros_.contains(before));
    if (!follows_type && !is_one_of(before, {".", "->"}) && !is_definition(tokens, index + 1)) {
      return "";
    }
    name = tokens[index].text;
  }
  claimed_.insert(name);
  return "#ifndef NONSTOP_OWN_" + name + "\n#define NONSTOP_OWN_" + name + "\n#undef " + name +
         "\n#endif\n";
}

std::string ProcedureNames::inclusion(const std::vector<std::string>& sections) const {
  std::string before = "#pragma GCC system_header\n";
  std::string after;
  const auto define_meanwhile = [&](const std::string& macro) {
    before += "#define " + macro + "\n";
    after += "#undef " + macro + "\n";
  };
  if (!sections.empty()) define_meanwhile("GUARDIAN_SECTIONS");
  for (const std::string& section : sections) {
    const std::string name = upper_case(section);
    if (sections_.contains(name)) {
      define_meanwhile(std::string(kSection) + name);
    } else {
      // Programs list more than they call, so only a call is an error.
      after += "#ifndef " + name + "\n#define " + name +
               "(...) GUARDIAN_ABSENT_(GCC error \"the Guardian call " + name +
               " is absent on Linux\")\n#endif\n";
    }
  }
  for (const std::string& name : claimed_) {
    const std::string if_own = "#ifdef NONSTOP_OWN_" + name + "\n";
    before += if_own + "#pragma push_macro(\"" + name + "\")\n#undef " + name + "\n#define " +
              name + " nonstop_hidden_" + name + "\n#endif\n";
    after += if_own + "#undef " + name + "\n#pragma pop_macro(\"" + name + "\")\n#endif\n";
  }
  return before + "#include <cextdecs.h>\n" + after;
}

}  // namespace cc
