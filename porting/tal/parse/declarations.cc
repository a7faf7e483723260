// Types, LITERALs, DEFINEs, and the parts that variables, fields and parameters share.

#include <algorithm>

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

constexpr std::string_view kRefusedTypes =
    " SGBADDR SGWADDR SGXBADDR SGXWADDR EXT64ADDR PROC64ADDR ";

Address address_named(std::string_view word) {
  if (is_among(word, " BADDR CBADDR ")) return Address::kByte;
  if (is_among(word, " WADDR CWADDR ")) return Address::kWord;
  if (is_among(word, " EXTADDR EXT32ADDR ")) return Address::kExtended;
  return is_among(word, " PROCADDR PROC32ADDR ") ? Address::kProcedure : Address::kNone;
}

}  // namespace

bool Parser::at_type() {
  const Token& token = tokens_.peek_raw();
  if (token.kind == TokenKind::kKeyword)
    return is_among(token.key, " STRING INT REAL FIXED UNSIGNED ");
  return (address_named(token.key) != Address::kNone || is_among(token.key, kRefusedTypes)) &&
         at_word(token.key);
}

bool Parser::at_data() {
  const Token& token = tokens_.peek_raw();
  return at_type() || token.is("STRUCT") || token.is("LITERAL") || token.is("DEFINE") ||
         at_word("VOLATILE") || at_word("PROCPTR");
}

// type = STRING | INT [ "(" const ")" ] | REAL [ "(" const ")" ] | FIXED [ "(" ( const | "*" ) ")"
// ]
//      | UNSIGNED "(" const ")" | addrtype
Type Parser::type() {
  const Token word = take();
  if (is_among(word.key, kRefusedTypes)) {
    fail(word.where, word.key,
         " is not supported: there are no system globals or 64-bit addresses");
  }
  if (word.kind == TokenKind::kName) return build_.address_type(address_named(word.key));
  if (word.is("STRING")) return kString;
  if (!word.is("UNSIGNED") && !peek_name().is("(")) {
    return {word.is("INT") ? Kind::kInt : word.is("REAL") ? Kind::kReal : Kind::kFixed};
  }
  expect("(", "and the number of bits");
  Type result{Kind::kFixed};
  if (word.is("FIXED")) {
    result.unscaled = accept("*");
    if (!result.unscaled) {
      result.places = static_cast<int>(build_.constant(expression(), "the places of a FIXED",
                                                       -limits::kPlaces, limits::kPlaces));
    }
  } else if (word.is("UNSIGNED")) {
    result = {
        .kind = Kind::kUnsigned,
        .bits = static_cast<int>(build_.constant(expression(), "the width of an UNSIGNED", 1, 31))};
  } else {
    Expr* written = expression();
    const long width = build_.constant(written, "a width", INT16_MIN, INT16_MAX);
    const bool is_int = word.is("INT");
    if (width != 32 && width != 64 && (width != 16 || !is_int)) {
      fail(written->where, is_int ? "an INT has 16, 32 or 64 bits" : "a REAL has 32 or 64 bits");
    }
    result.kind = width == 16   ? Kind::kInt
                  : width == 32 ? (is_int ? Kind::kInt32 : Kind::kReal)
                                : (is_int ? Kind::kFixed : Kind::kReal64);
  }
  expect(")");
  return result;
}

// data = [ VOLATILE ] type item { "," item } ";" | structure | literals | defines | procptr ";"
void Parser::data(std::optional<Type> known_type) {
  if (!known_type) {
    if (at("STRUCT")) return structure();
    if (at("LITERAL")) return literals();
    if (at("DEFINE")) return defines();
  }
  const bool is_volatile = !known_type && accept("VOLATILE");
  if (!known_type && !at("PROCPTR")) {
    if (!at_type()) unexpected("a type");
    known_type = type();
  }
  if (at_word("PROCPTR") && tokens_.peek_raw(1).kind == TokenKind::kName) {
    Declarator pointer = procptr(known_type.value_or(Type{}), false);
    if (accept("=")) {
      equivalence(std::move(pointer));
    } else {
      initializer(allocate(std::move(pointer)));
    }
  } else {
    do {
      variable(known_type.value_or(kInt), is_volatile);
    } while (accept(","));
  }
  expect(";", "at the end of the declaration");
}

// literals = LITERAL id [ "=" const ] { "," id [ "=" const ] } ";"
void Parser::literals() {
  take();
  const Expr* previous = nullptr;
  do {
    const Token name = take_name("the name of a LITERAL");
    being_declared_ = name;
    Expr* value = nullptr;
    if (accept("=")) {
      value = build_.value(expression());
      if (!value->is_constant)
        fail(value->where, "a LITERAL's value must be a constant, and must not overflow");
    } else if (previous != nullptr && !is_integer(previous->type)) {
      fail(name.where, name.text,
           " needs a value, since the LITERAL before it is no INT or INT(32)");
    } else {
      value = previous == nullptr
                  ? build_.number(0, kInt, name.where)
                  : build_.number(previous->integer + 1, previous->type, name.where);
    }
    previous = value;
    const Literal& literal =
        program_.all_literals.emplace_back(Literal{name.text, name.where, value, body_ == nullptr});
    declare(name, {&literal, {}});
    (body_ == nullptr ? program_.literals : body_->routine->literals).push_back(&literal);
  } while (accept(","));
  expect(";", "at the end of the declaration");
}

// defines = DEFINE define { "," define } ";"
// define = id [ "(" id { "," id } ")" ] "=" text "#"
void Parser::defines() {
  take();
  do {
    const auto raw_name = [&](std::string_view what) {
      const Token& token = tokens_.peek_raw();
      return token.kind == TokenKind::kName ? take_raw() : take_name(what);
    };
    const Token name = raw_name("the name of a DEFINE");
    Define& define = defines_.emplace_back();
    define.name = name.text;
    Symbol symbol{&define, {}};
    try {
      if (tokens_.peek_raw().is("(")) {
        do {
          take_raw();
          const Token parameter = raw_name("a parameter of a DEFINE");
          if (std::ranges::count(define.parameters, parameter.key) != 0) {
            fail(parameter.where, "DEFINE ", name.text, " already has a parameter ",
                 parameter.text);
          }
          if (std::ssize(define.parameters) == limits::kDefineParameters) {
            fail(parameter.where, "a DEFINE has at most ", limits::kDefineParameters,
                 " parameters");
          }
          define.parameters.push_back(parameter.key);
        } while (at(","));
        expect(")");
      }
      expect("=", "before the text of the DEFINE");
    } catch (const SourceError& error) {
      // The text may hold semicolons, so it is read all the same.
      diagnostics_.error(error.where, error.message);
      symbol = {Broken{}, {}};
    }
    while (!tokens_.peek_raw().is("#")) {
      const Token& token = define.body.emplace_back(tokens_.take_raw());
      if (token.kind == TokenKind::kEnd || token.is("DEFINE")) {
        diagnostics_.fatal(name.where,
                           join("DEFINE ", name.text, " has no # at its end",
                                token.is("DEFINE") ? ", or declares another DEFINE" : ""));
      }
    }
    take_raw();
    declare(name, symbol);
  } while (accept(","));
  expect(";", "after the # of a DEFINE");
}

// ind = "." | ".EXT" | ".SG" | ".SGX" | ".EXT32" | ".EXT64"
Parser::Indirection Parser::indirection() {
  if (!peek_name().is(".")) return Indirection::kNone;
  take_raw();
  const Token& word = tokens_.peek_raw();
  if (word.kind != TokenKind::kName || !is_among(word.key, " EXT EXT32 EXT64 SG SGX ") ||
      tokens_.peek_raw(1).kind != TokenKind::kName || tokens_.peek_raw(1).is("REFALIGNED")) {
    return Indirection::kStandard;
  }
  const Token taken = take_raw();
  if (taken.is("EXT") || taken.is("EXT32")) return Indirection::kExtended;
  being_declared_ = tokens_.peek_raw();
  fail(taken.where, '.', taken.key, " is not supported: ",
       taken.is("EXT64") ? "addresses have 32 bits" : "there are no system globals");
}

// referral = "(" id ")"
const Layout* Parser::referral() {
  expect("(");
  if (peek().kind != TokenKind::kName) unexpected("the name of a structure");
  const Token name = take();
  const Symbol& symbol = look_up(name);
  const Variable* variable = symbol.as<Variable>();
  const Layout* layout =
      variable != nullptr ? variable->shape.type.layout : symbol.as<const Layout>();
  if (layout == nullptr)
    fail(name.where, name.text, " is not a structure, a template or a structure pointer");
  expect(")");
  return layout;
}

// bounds = "[" const ":" const "]"
void Parser::bounds(Declarator& declarator) {
  if (!accept("[")) return;
  Shape& shape = declarator.shape;
  const long most = declarator.indirection == Indirection::kExtended ? INT32_MAX : INT16_MAX;
  Expr* low = expression();
  expect(":", "between the bounds, as in [0:9]");
  Expr* high = expression();
  expect("]");
  shape.is_array = true;
  shape.low = build_.constant(low, "a lower bound", -most - 1, most);
  shape.high = build_.constant(high, "an upper bound", shape.low - 1, most);
  shape.low_written = low;
  shape.high_written = high;
  const int bits = shape.type.bits;
  if (shape.type.kind == Kind::kUnsigned && bits != 1 && bits != 2 && bits != 4 && bits != 8) {
    fail(declarator.name.where, "the elements of an UNSIGNED array have 1, 2, 4 or 8 bits");
  }
}

// refalign = REFALIGNED "(" const ")". Every access here suits any alignment.
void Parser::skip_refalign() {
  if (!accept("REFALIGNED")) return;
  expect("(");
  Expr* written = expression();
  const long alignment = build_.constant(written, "REFALIGNED", 2, 8);
  if (alignment != 2 && alignment != 8) fail(written->where, "REFALIGNED takes 2 or 8");
  expect(")");
}

void Parser::make_pointer(Shape& shape, Indirection indirection) const {
  shape.extended = indirection == Indirection::kExtended;
  shape.pointer_size = program_.is_old() && !shape.extended ? 2 : 4;
}

// [ ind ] id [ referral | bounds ] [ refalign ]. With a dot and no bounds it is a pointer.
Parser::Declarator Parser::declarator(const Type& type, bool is_volatile, std::string_view what) {
  Declarator result;
  result.indirection = indirection();
  result.name = take_name(what);
  being_declared_ = result.name;
  Shape& shape = result.shape;
  shape.type = type;
  shape.by_bytes = type.kind == Kind::kString;
  shape.is_volatile = is_volatile;
  const bool is_indirect = result.indirection != Indirection::kNone;
  if (is_indirect && type.kind == Kind::kUnsigned)
    fail(result.name.where, "an UNSIGNED cannot be indirect");
  if (at("(")) {
    if (!is_indirect ||
        (type.kind != Kind::kInt && type.kind != Kind::kString && type.kind != Kind::kStruct)) {
      fail(result.name.where, "a structure pointer is an INT or a STRING with a dot or .EXT");
    }
    shape.type = {.kind = Kind::kStruct, .layout = referral()};
  } else {
    bounds(result);
  }
  skip_refalign();
  if (is_indirect && !shape.is_array) make_pointer(shape, result.indirection);
  return result;
}

}  // namespace talc
