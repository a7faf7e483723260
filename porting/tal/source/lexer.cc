#include "porting/tal/source/lexer.h"

#include <algorithm>
#include <unordered_set>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

bool is_reserved(std::string_view word) {
  static const std::unordered_set<std::string_view> kWords = {
      "AND",    "ASSERT",   "BEGIN",   "BY",       "CALL",   "CALLABLE", "CASE",      "CODE",
      "DEFINE", "DO",       "DOWNTO",  "DROP",     "ELSE",   "END",      "ENTRY",     "EXTERNAL",
      "FIXED",  "FOR",      "FORWARD", "GOTO",     "IF",     "INT",      "INTERRUPT", "LABEL",
      "LAND",   "LITERAL",  "LOR",     "MAIN",     "NOT",    "OF",       "OR",        "OTHERWISE",
      "PRIV",   "PROC",     "REAL",    "RESIDENT", "RETURN", "RSCAN",    "SCAN",      "STACK",
      "STORE",  "STRING",   "STRUCT",  "SUBPROC",  "THEN",   "TO",       "UNSIGNED",  "UNTIL",
      "USE",    "VARIABLE", "WHILE",   "XOR"};
  return kWords.contains(word);
}

constexpr std::string_view kPairs = " << >> <= <> >= := -> .. ";
constexpr std::string_view kSingles = "+-*/<=>&@.,;:()[]#";
constexpr std::string_view kQuoted =
    R"( '+' '-' '*' '/' '\' '<<' '>>' '<' '<=' '=' '<>' '>=' '>' ':=' '=:' ',' 'P' 'G' 'L' 'S' 'SG' 'SGX' )";

char at(std::string_view text, std::size_t index) {
  return index < text.size() ? text[index] : ' ';
}

std::size_t name_end(std::string_view text, std::size_t end) {
  while (continues_name(at(text, end))) ++end;
  return end;
}

// Takes all that could belong to the number. The parser reads its value, and finds the mistakes.
std::size_t number_end(std::string_view text) {
  std::size_t end = name_end(text, 1);
  if (text[0] == '%') return at(text, end) == '%' ? name_end(text, end + 1) : end;
  if (at(text, end) != '.' || !is_digit(at(text, end + 1))) return end;
  end = name_end(text, end + 1);
  const bool exponent = upper(text[end - 1]) == 'E' || upper(text[end - 1]) == 'L';
  const bool sign = at(text, end) == '+' || at(text, end) == '-';
  return exponent && sign ? name_end(text, end + 1) : end;
}

Token made(TokenKind kind, std::string_view text, std::string key) {
  return {kind, text, std::move(key), {}, nullptr};
}

Token word(TokenKind kind, std::string_view text) { return made(kind, text, upper(text)); }

Token string_constant(std::string_view text) {
  std::string bytes;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"' && at(text, ++i) != '"') {
      if (std::ssize(bytes) <= limits::kStringBytes)
        return made(TokenKind::kString, text.substr(0, i), bytes);
      return made(TokenKind::kInvalid, text.substr(0, i),
                  join("a string has at most ", limits::kStringBytes, " characters"));
    }
    bytes += text[i];
  }
  return made(TokenKind::kInvalid, text, "this string does not end on its line");
}

Token stray(std::string_view text) {
  std::size_t end = 1;
  while (is_continuation_byte(at(text, end))) ++end;
  text = text.substr(0, end);
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte == '?') return made(TokenKind::kInvalid, text, "a directive's ? must stand in column 1");
  if (byte >= 0x80) {
    const bool is_space = text == "\xC2\xA0" || text == "\xA0";
    return made(TokenKind::kInvalid, text,
                join(is_space ? "a non-breaking space" : join("the character ", text),
                     " is not ASCII, and may stand only in a comment or a string"));
  }
  return made(TokenKind::kInvalid, text,
              byte < ' ' || byte == 0x7F
                  ? join("control character ", int{byte}, " has no meaning in TAL")
                  : join("the character ", text, " has no meaning here"));
}

Token first_token(std::string_view text) {
  const char c = text[0];
  if (starts_name(c)) {
    Token token = word(TokenKind::kName, text.substr(0, name_end(text, 1)));
    if (is_reserved(token.key)) token.kind = TokenKind::kKeyword;
    return token;
  }
  if (c == '$' && starts_name(at(text, 1)))
    return word(TokenKind::kBuiltin, text.substr(0, name_end(text, 1)));
  if (is_digit(c) || c == '%') return word(TokenKind::kNumber, text.substr(0, number_end(text)));
  if (c == '"') return string_constant(text);
  if (c == '\'') {
    const std::string_view quoted = text.substr(0, text.find('\'', 1) + 1);
    if (quoted.find(' ') == quoted.npos && is_among(upper(quoted), kQuoted))
      return word(TokenKind::kSymbol, quoted);
    return made(TokenKind::kInvalid, quoted.empty() ? text.substr(0, 1) : quoted,
                "apostrophes enclose an operator such as '+'; a string takes quotation marks");
  }
  if (is_among(text.substr(0, 2), kPairs)) return word(TokenKind::kSymbol, text.substr(0, 2));
  if (kSingles.find(c) != kSingles.npos) return word(TokenKind::kSymbol, text.substr(0, 1));
  return stray(text);
}

}  // namespace

LexedLine lex(std::string_view line, Location start) {
  LexedLine result;
  std::size_t position = 0;
  while (position < line.size()) {
    const std::string_view rest = line.substr(position);
    if (is_blank(rest[0])) {
      ++position;
    } else if (rest[0] == '!' || rest.starts_with("--")) {
      const std::size_t first = rest[0] == '!' ? 1 : 2;
      const std::size_t close = rest[0] == '!' ? rest.find('!', 1) : rest.npos;
      const std::string_view text = trimmed(rest.substr(first, close - first));
      result.comment += result.comment.empty() || text.empty() ? "" : " ";
      result.comment += text;
      result.ends_in_comment = close == rest.npos;
      position = result.ends_in_comment ? line.size() : position + close + 1;
    } else {
      Token& token = result.tokens.emplace_back(first_token(rest));
      token.where = start;
      token.where.column = static_cast<int>(position) + 1;
      position += token.text.size();
    }
  }
  return result;
}

}  // namespace talc
