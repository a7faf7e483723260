// Splits one line into tokens.

#ifndef PORTING_TAL_SOURCE_LEXER_H_
#define PORTING_TAL_SOURCE_LEXER_H_

#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/source/token.h"

namespace talc {

struct LexedLine {
  std::vector<Token> tokens;
  std::string comment;  // All that the line has, joined.
  bool ends_in_comment = false;
};

// A mistake becomes an invalid token, since it may lie in a DEFINE that is never used.
LexedLine lex(std::string_view line, Location start);

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_LEXER_H_
