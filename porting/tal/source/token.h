// Tokens, and the settings of the directives where each one stands.

#ifndef PORTING_TAL_SOURCE_TOKEN_H_
#define PORTING_TAL_SOURCE_TOKEN_H_

#include <string>
#include <string_view>

#include "porting/tal/source/location.h"

namespace talc {

enum class FieldAlign { kShared2, kShared8, kAuto, kPlatform, kNoDefault };

// The parser reads ahead, so a directive's effect travels with the tokens that follow it.
struct Switches {
  bool round = false;
  bool overflow_traps = true;
  bool check = false;
  bool check_shift_count = false;
  bool native_rules = true;  // pTAL's, or TAL's under ?DO_PTAL.
  FieldAlign field_align = FieldAlign::kAuto;
  int assertion_level = 0;
  std::string assertion_procedure;  // Empty if there is no ?ASSERTION.
};

enum class TokenKind { kEnd, kName, kKeyword, kBuiltin, kNumber, kString, kSymbol, kInvalid };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;  // As written.
  std::string key;  // In upper case; but a string's bytes, and what is wrong if it is invalid.
  Location where;
  const Switches* switches = nullptr;

  // Whether it is this word or symbol.
  [[nodiscard]] bool is(std::string_view word) const {
    return key == word && kind != TokenKind::kString;
  }
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_TOKEN_H_
