// A piece of C++, with what one must know to use it in a larger piece.

#ifndef PORTING_TAL_EMIT_CODE_H_
#define PORTING_TAL_EMIT_CODE_H_

#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/source/diagnostics.h"

namespace talc {

// C++'s levels, tightest first.
enum class Binding {
  kPostfix,
  kUnary,
  kProduct,
  kSum,
  kShift,
  kRelation,
  kBitwise,
  kAnd,
  kOr,
  kAssignment,
  kStatements
};

enum class Form {
  kExact,  // Int, Int32, Fixed<n>, float or double.
  kField,  // Converts to one of those, and works as one beside the kit's operators.
  kPlain,  // A C++ integer: a literal, or a STRING.
  kBool,
};

struct Code {
  std::string text;
  Binding binding = Binding::kPostfix;
  Form form = Form::kExact;

  // As an operand that may bind no more loosely than `loosest`. Several statements become GNU's
  // statement expression, whose value is that of the last.
  [[nodiscard]] std::string within(Binding loosest) const {
    if (binding <= loosest) return text;
    return binding == Binding::kStatements ? join("({ ", text, "; })") : join('(', text, ')');
  }
  [[nodiscard]] std::string argument() const { return within(Binding::kAssignment); }
  [[nodiscard]] std::string postfix() const { return within(Binding::kPostfix); }
};

inline std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += text.empty() ? item : ", " + item;
  return text;
}

// `function(argument...)`. An empty argument is left out.
template <class... Arguments>
Code applied(std::string_view function, const Arguments&... arguments) {
  std::vector<std::string> texts;
  [[maybe_unused]] const auto add = [&]<class Argument>(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, Code>) {
      texts.push_back(argument.argument());
    } else if (std::string text = join(argument); !text.empty()) {
      texts.push_back(std::move(text));
    }
  };
  (add(arguments), ...);
  return {join(function, '(', listed(texts), ')')};
}

inline Code with_form(Code code, Form form) {
  code.form = form;
  return code;
}

// A C++ string literal with exactly these bytes.
std::string string_literal(std::string_view bytes);

}  // namespace talc

#endif  // PORTING_TAL_EMIT_CODE_H_
