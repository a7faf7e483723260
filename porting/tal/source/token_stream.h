// The parser's view of the tokens. It expands a DEFINE only when asked to, since a declaration may
// introduce the same name, and only the parser knows the scopes.

#ifndef PORTING_TAL_SOURCE_TOKEN_STREAM_H_
#define PORTING_TAL_SOURCE_TOKEN_STREAM_H_

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/reader.h"
#include "porting/tal/source/token.h"

namespace talc {

struct Define {
  std::string_view name;
  std::vector<std::string> parameters;  // In upper case.
  std::vector<Token> body;
};

class TokenStream {
 public:
  // Gives the DEFINE that a name stands for in the present scope, or null.
  using Lookup = std::function<const Define*(const std::string& key)>;

  TokenStream(Reader& reader, Lookup lookup, Diagnostics& diagnostics)
      : reader_(reader), lookup_(std::move(lookup)), diagnostics_(diagnostics) {}

  // The next token that is no DEFINE. The reference holds until a token is taken.
  const Token& peek();

  // A token as it stands, `ahead` places on.
  const Token& peek_raw(std::size_t ahead = 0);

  // Takes the next token as it stands: peek first, to have it expanded.
  Token take_raw();

  void put_back(Token token) { pending_.push_front(std::move(token)); }

 private:
  void expand(const Define& define);
  std::vector<std::vector<Token>> take_arguments(const Define& define, const Token& use);
  void count(const Token& use, long tokens);

  Reader& reader_;
  Lookup lookup_;
  Diagnostics& diagnostics_;
  std::deque<Token> pending_;
  long expanded_since_source_ = 0;
  long allowance_ = 10 * limits::kTokensOfOneDefine;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_TOKEN_STREAM_H_
