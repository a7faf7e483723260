#include "porting/cc/functions.h"

#include <map>
#include <optional>
#include <string>

namespace cc {

namespace {

constexpr std::size_t kMaxParameters = 31;

struct Function {
  std::string_view alias;  // In quotes.
  bool may_omit = false;
  std::optional<std::size_t> parameters;  // Known from its first declaration on.
};

class Attributes {
 public:
  Attributes(Unit& unit, bool is_clang) : unit_(unit), is_clang_(is_clang) {}

  void apply() {
    for (Index i = 0; i < unit_.size(); ++i) {
      if (unit_.is_pragma(i)) read_pragma(i);
      if (unit_.is_word(i) && !unit_.is_in_system_header(i)) read_keyword(i);
    }
    for (Index i = 0; i < unit_.size() && !functions_.empty(); ++i) {
      const auto found = functions_.find(unit_[i]);
      if (found == functions_.end() || unit_[i + 1] != "(") continue;
      if (const std::optional<Index> start = declaration_start(i)) {
        declare(found->second, *start, i + 1);
      } else if (found->second.parameters) {
        call(*found->second.parameters, i + 1);
      }
    }
  }

 private:
  // #pragma function NAME (alias("LINK_NAME"), tal, variable)
  void read_pragma(Index index) {
    const std::vector<Token> parts = parts_of(unit_.token(index));
    if (parts.size() < 3 || lower_case(parts[1].text) != "function") return;
    Function& function = functions_[parts[2].text];
    for (const Token& part : std::span(parts).subspan(3)) {
      if (part.kind == Token::kString) function.alias = part.text;
      function.may_omit |= is_one_of(lower_case(part.text), {"variable", "extensible"});
    }
    unit_.replace(index, "");
  }

  void read_keyword(Index index) {
    const bool is_alias = unit_[index] == "_alias" && unit_[index + 1] == "(" &&
                          unit_.token(index + 2).kind == Token::kString;
    if (!is_alias && !(is_one_of(unit_[index], {"_variable", "_extensible"}) &&
                       (unit_.is_word(index + 1) || unit_[index + 1] == "*"))) {
      return;
    }
    const Index end = is_alias ? unit_.after(index + 1) : index + 1;
    Index name = end;
    while (unit_[name + 1] != "(" || is_one_of(unit_[name], {"_alias", "__attribute__"})) {
      if (is_one_of(unit_[name], {";", "{", ""})) break;
      name = unit_.after(name);
    }
    if (!unit_.is_word(name) || unit_[name + 2] == "*") {
      return unit_.error(index, std::string(unit_[index]) + " must be in a function's declaration");
    }
    Function& function = functions_[unit_[name]];
    if (is_alias) function.alias = unit_[index + 2];
    function.may_omit |= !is_alias;
    unit_.erase({index, end});
  }

  // In a declaration nothing but a type and attributes comes before the name.
  [[nodiscard]] std::optional<Index> declaration_start(Index name) const {
    const Index start = unit_.statement(name).begin;
    bool has_type = false;
    for (Index i = start; i < name; ++i) {
      if (is_one_of(unit_[i], {"_alias", "__attribute__"})) {
        i = unit_.after(i + 1) - 1;
      } else if (unit_.is_word(i) && !precedes_expression(unit_[i])) {
        has_type = true;
      } else if (!has_type || (unit_[i] != "*" && unit_[i - 1] != "extern")) {
        return std::nullopt;
      }
    }
    return has_type ? std::optional(start) : std::nullopt;
  }

  void declare(Function& function, Index start, Index open) {
    const Index close = unit_.after(open) - 1;
    const bool has_body = unit_[close + 1] == "{";
    const std::vector<Range> parameters = unit_.items(open);
    if (function.may_omit && !parameters.empty() && unit_.original({open + 1, close}) != "void") {
      if (parameters.size() > kMaxParameters || unit_[close - 1] == ".") {
        return unit_.error(open, "a _variable or _extensible function has at most 31 parameters");
      }
      function.parameters = parameters.size();
      unit_.insert_after(open, "unsigned nonstop_given __attribute__((__unused__)),");
      if (has_body) answer_arg_present(parameters, {close + 1, unit_.after(close + 1)});
    }
    if (function.alias.empty()) return;
    // GCC hands the name to the assembler as it is, and TAL's names may hold a ^.
    const bool needs_quotes = !is_clang_ && function.alias.find('^') != std::string_view::npos;
    const std::string label =
        "__asm__(" + (needs_quotes ? quote(function.alias) : std::string(function.alias)) + ')';
    if (has_body) {
      unit_.insert_before(start, unit_.current({start, close + 1}) + label + ';');
    } else {
      unit_.insert_after(close, label);
    }
  }

  void answer_arg_present(const std::vector<Range>& parameters, Range body) {
    for (Index i = body.begin; i < body.end; ++i) {
      if (unit_[i] != "_arg_present") continue;
      const auto named = std::ranges::find_if(parameters, [&](Range parameter) {
        while (!parameter.empty() && unit_[parameter.begin] != unit_[i + 2]) ++parameter.begin;
        return !parameter.empty();
      });
      if (named == parameters.end() || !unit_.is_word(i + 2) || unit_[i + 3] != ")") {
        unit_.error(i, "_arg_present takes the name of a parameter");
        continue;
      }
      unit_.replace(i, "");
      unit_.replace(i + 2,
                    "nonstop_given >> " + std::to_string(named - parameters.begin()) + " & 1");
    }
  }

  void call(std::size_t parameters, Index open) {
    const std::vector<Range> arguments = unit_.items(open);
    if (arguments.size() > parameters) {
      return unit_.error(open, "too many arguments for " + std::string(unit_[open - 1]));
    }
    unsigned given = 0;
    std::string rest;
    for (std::size_t i = 0; i < parameters; ++i) {
      if (i >= arguments.size()) {
        rest += i == 0 ? "0" : ", 0";
      } else if (arguments[i].empty()) {
        unit_.insert_before(arguments[i].end, "0");
      } else {
        given |= 1U << i;
      }
    }
    unit_.insert_after(open, std::to_string(given) + "u,");
    unit_.insert_before(unit_.after(open) - 1, rest);
  }

  Unit& unit_;
  bool is_clang_;
  std::map<std::string_view, Function> functions_;
};

}  // namespace

void apply_function_attributes(Unit& unit, bool is_clang) { Attributes(unit, is_clang).apply(); }

}  // namespace cc
