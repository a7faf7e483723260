#include "porting/tal/source/token_stream.h"

#include <algorithm>
#include <iterator>

namespace talc {

const Token& TokenStream::peek_raw(std::size_t ahead) {
  while (pending_.size() <= ahead) {
    pending_.push_back(reader_.next());
    expanded_since_source_ = 0;
    allowance_ += limits::kExpansionRatio;
  }
  return pending_[ahead];
}

Token TokenStream::take_raw() {
  peek_raw();
  Token token = std::move(pending_.front());
  pending_.pop_front();
  return token;
}

const Token& TokenStream::peek() {
  for (;;) {
    const Token& token = peek_raw();
    const Define* define = token.kind == TokenKind::kName ? lookup_(token.key) : nullptr;
    if (define == nullptr) return token;
    expand(*define);
  }
}

void TokenStream::count(const Token& use, long tokens) {
  expanded_since_source_ += tokens;
  allowance_ -= tokens;
  if (expanded_since_source_ > limits::kTokensOfOneDefine) {
    diagnostics_.fatal(use.where,
                       join("DEFINE ", use.text, " expands without end, or to more than ",
                            limits::kTokensOfOneDefine, " tokens"));
  }
  if (allowance_ < 0) {
    diagnostics_.fatal(use.where, join("DEFINEs may make a unit at most ", limits::kExpansionRatio,
                                       " times as long"));
  }
}

void TokenStream::expand(const Define& define) {
  const Token use = take_raw();
  int depth = 0;
  for (const Origin* outer = use.where.origin; outer != nullptr && !outer->define.empty();
       outer = outer->from.origin) {
    if (outer->definition == &define) {
      diagnostics_.fatal(use.where,
                         join("DEFINE ", define.name, " is recursive: it expands to its own name"));
    }
    if (++depth == limits::kDefineDepth) {
      diagnostics_.fatal(use.where, join("DEFINEs nest at most ", limits::kDefineDepth, " deep"));
    }
  }
  const std::vector<std::vector<Token>> arguments = take_arguments(define, use);
  const Origin& origin = reader_.keep({use.where, define.name, &define});
  std::vector<Token> result;
  for (const Token& token : define.body) {
    const std::size_t index =
        std::ranges::find(define.parameters, token.key) - define.parameters.begin();
    const std::size_t before = result.size();
    if (token.kind != TokenKind::kName || index == define.parameters.size()) {
      Token& copy = result.emplace_back(token);
      copy.where.origin = &origin;
      copy.switches = use.switches;
    } else if (index < arguments.size()) {
      result.insert(result.end(), arguments[index].begin(), arguments[index].end());
    }
    count(use, std::max<long>(1, static_cast<long>(result.size() - before)));
  }
  for (auto token = result.rbegin(); token != result.rend(); ++token) put_back(std::move(*token));
}

// Arguments stay as they are written, and divide at commas outside parentheses and brackets.
std::vector<std::vector<Token>> TokenStream::take_arguments(const Define& define,
                                                            const Token& use) {
  if (define.parameters.empty()) return {};
  if (!peek_raw().is("("))
    fail(use.where, "DEFINE ", define.name, " has parameters, so parentheses must follow it");
  take_raw();
  std::vector<std::vector<Token>> arguments(1);
  for (int depth = 0;;) {
    Token token = take_raw();
    if (token.kind == TokenKind::kEnd)
      fail(use.where, "the arguments of DEFINE ", define.name, " are never closed");
    if (depth == 0 && token.is(")")) break;
    if (depth == 0 && token.is(",")) {
      arguments.emplace_back();
      continue;
    }
    if (token.is("(") || token.is("[")) ++depth;
    if (depth > 0 && (token.is(")") || token.is("]"))) --depth;
    if (token.is("','")) token.key = ",";
    if (std::ssize(arguments.back()) == limits::kDefineArgumentTokens) {
      fail(use.where, "an argument of DEFINE ", define.name, " is not closed within ",
           limits::kDefineArgumentTokens, " tokens");
    }
    arguments.back().push_back(std::move(token));
  }
  if (arguments.size() > define.parameters.size()) {
    fail(use.where, "too many arguments for DEFINE ", define.name, ", which takes ",
         define.parameters.size());
  }
  return arguments;
}

}  // namespace talc
