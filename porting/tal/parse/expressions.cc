// Expressions, from the loosest operator to the tightest.

#include <utility>

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

bool is_operator(const Token& token, std::string_view operators) {
  return (token.kind == TokenKind::kSymbol || token.kind == TokenKind::kKeyword) &&
         is_among(token.key, operators);
}

// Whether a string is too long to be a number of the left side's type.
bool needs_group(const Expr& left, const Expr& right) {
  if (right.op != Op::kText || !is_place(left) || left.type.kind == Kind::kUnsigned) return false;
  if (left.type.kind == Kind::kString) return right.text.size() != 1;
  return right.type.kind != left.type.kind;
}

}  // namespace

// expr = target ":=" expr | IF expr THEN expr ELSE expr | case_expression | either
Expr* Parser::expression() {
  const Nested nested(*this);
  if (at("CASE")) return case_expression();
  if (at("IF")) {
    const Location where = take().where;
    Expr* test = expression();
    expect("THEN", "after the condition");
    Expr* yes = expression();
    expect("ELSE", "in an IF expression");
    return build_.choice(test, yes, expression(), where);
  }
  Expr* left = either();
  if (!at(":=")) return left;
  const Location where = take().where;
  return build_.assign(left, expression(), where);
}

// case_expression = CASE expr OF BEGIN { expr ";" } [ OTHERWISE expr ";" ] END
Expr* Parser::case_expression() {
  const Location where = take().where;
  std::vector<Expr*> operands = {expression()};
  expect("OF", "after the selector");
  expect("BEGIN", "after OF");
  while (!at("END") && !at("OTHERWISE")) {
    operands.push_back(expression());
    if (!at("END")) expect(";", "after a value of the CASE");
  }
  operands.push_back(accept("OTHERWISE") ? expression() : nullptr);
  accept(";");
  expect("END", "of the CASE expression");
  return build_.selection(std::move(operands), where);
}

// either = both { OR both }
Expr* Parser::either() {
  Expr* left = both();
  while (accept("OR")) left = build_.logical(Op::kOr, {left, both()}, left->where);
  return left;
}

// both = negation { AND negation }
Expr* Parser::both() {
  Expr* left = negation();
  while (accept("AND")) left = build_.logical(Op::kAnd, {left, negation()}, left->where);
  return left;
}

// negation = [ NOT ] relation
Expr* Parser::negation() {
  if (!at("NOT")) return relation();
  const Nested nested(*this);
  const Location where = take().where;
  return build_.logical(Op::kNot, {negation()}, where);
}

bool Parser::at_relation() {
  return is_operator(peek(), " < <= = <> >= > '<' '<=' '=' '<>' '>=' '>' ");
}

// relation = relop | sum { comparison }
Expr* Parser::relation() {
  if (at_relation()) {
    const Token op = take();
    Expr* test = build_.node(Op::kTestCode, op.where, kInt);
    test->text = op.key;
    return test;
  }
  Expr* left = sum();
  while (at_relation()) left = comparison(left);
  return left;
}

// comparison = relop ref FOR sum [ BYTES | WORDS | ELEMENTS ] [ next ]
//            | relop ( string | list ) [ next ] | relop sum
Expr* Parser::comparison(Expr* left) {
  const Token op = take();
  Expr* right = at("[") || at_word("FIELDALIGN") ? nullptr : sum();
  const bool is_constant = right == nullptr || at_repetition() || needs_group(*left, *right) ||
                           (at("->") && right->is_constant);
  if (!is_constant && !at("FOR")) return build_.compare(op.key, left, right, op.where);
  build_.addressable(left, "the left side of a group comparison");
  Expr* piece = nullptr;
  if (is_constant) {
    piece = constant_list(*left, right, false);
  } else {
    take();
    Expr* count = sum();
    piece = build_.piece(right, count, unit_word(), *left);
  }
  return build_.compare_groups(op.key, left, piece, next());
}

// A `*` that repeats a list, and does not multiply.
bool Parser::at_repetition() {
  if (!at("*")) return false;
  Token star = tokens_.take_raw();
  const bool repeats = at("[") || at_word("FIELDALIGN");
  tokens_.put_back(std::move(star));
  return repeats;
}

// sum = term { ( "+" | "-" | "'+'" | "'-'" | LOR | LAND | XOR ) term }
Expr* Parser::sum() {
  Expr* left = term();
  while (is_operator(peek(), " + - '+' '-' LOR LAND XOR ")) {
    const Token op = take();
    left = build_.binary(op.key, left, term(), op.where);
  }
  return left;
}

// term = shift { ( "*" | "/" | "'*'" | "'/'" | "'\'" ) shift }
Expr* Parser::term() {
  Expr* left = shift();
  while (is_operator(peek(), R"( * / '*' '/' '\' )") && !at_repetition()) {
    const Token op = take();
    left = build_.binary(op.key, left, shift(), op.where);
  }
  return left;
}

// shift = extract { ( "<<" | ">>" | "'<<'" | "'>>'" ) extract }
Expr* Parser::shift() {
  Expr* left = extract();
  while (is_operator(peek(),
                     nesting_ == bit_field_nesting_ ? " << '<<' '>>' " : " << >> '<<' '>>' ")) {
    const Token op = take();
    left = build_.binary(op.key, left, extract(), op.where);
  }
  return left;
}

// extract = [ "+" | "-" ] primary [ bits ]
Expr* Parser::extract() {
  std::vector<Location> minuses;
  while (at("+") || at("-")) {
    const Token sign = take();
    if (sign.is("-")) minuses.push_back(sign.where);
  }
  Expr* operand = primary();
  for (const Location& where : minuses) operand = build_.negate(operand, where);
  return bit_field(operand);
}

// bits = "." "<" const [ ":" const ] ">"
Expr* Parser::bit_field(Expr* operand) {
  if (!at(".")) return operand;
  const Nested nested(*this);
  take();
  expect("<", "and a bit number after the dot");
  const int outer = std::exchange(bit_field_nesting_, nesting_);
  Expr* left = sum();
  Expr* right = accept(":") ? sum() : left;
  bit_field_nesting_ = outer;
  if (at(">=") || at(">>")) {
    // The first character closes the field.
    Token rest = take();
    rest.key.erase(0, 1);
    rest.text.remove_prefix(1);
    ++rest.where.column;
    if (rest.is(">") && tokens_.peek_raw().is("=") &&
        tokens_.peek_raw().where.column == rest.where.column + 1) {
      take_raw();
      rest.key = ">=";
    }
    tokens_.put_back(std::move(rest));
  } else {
    expect(">", "at the end of the bit field");
  }
  return build_.bits(operand, left, right, operand->where);
}

// primary = number | string | "(" expr ")" | [ "@" ] ref | ( ref | builtin ) [ actuals ]
Expr* Parser::primary() {
  const Token& token = peek();
  if (token.kind == TokenKind::kNumber) return build_.number(take());
  if (token.kind == TokenKind::kName) return named(false);
  if (token.kind == TokenKind::kBuiltin) return builtin();
  if (token.is("@")) return address();
  if (token.kind == TokenKind::kString) {
    const Token string = take();
    return build_.text(string.key, string.where);
  }
  if (token.is(".")) {
    const Location where = take().where;
    if (peek().kind != TokenKind::kName) unexpected("the name of a variable");
    const Token name = take();
    Variable* variable = look_up(name).as<Variable>();
    if (variable == nullptr) fail(name.where, name.text, " is not a variable");
    return build_.denoted(
        build_.word_at(build_.denoted(build_.cell(*variable, where), nullptr), where), index());
  }
  if (token.is("IF") || token.is("CASE"))
    fail(token.where, "as an operand, an ", token.key, " expression needs parentheses");
  if (!token.is("(")) unexpected("an expression");
  take();
  Expr* inner = expression();
  expect(")");
  return inner;
}

}  // namespace talc
