// Moves, group comparisons and scans.

#include <algorithm>

#include "porting/tal/emit/emitter.h"

namespace talc {

namespace {

std::string repeated(const Expr& piece) {
  std::string bytes;
  for (int time = 0; time < piece.repeat; ++time) bytes += piece.text;
  return bytes;
}

// Of an operand of '=:', which names its last element.
long last_size(const Expr& place, const Expr& piece) {
  if (place.type.kind != Kind::kStruct ||
      (piece.op == Op::kPiece && piece.unit.size == size_of(place.type)))
    return size_of(place.type);
  return place.shape->by_bytes ? 1 : 2;
}

}  // namespace

Code Emitter::extent(const Expr& piece) {
  const Expr& written = piece.operand(1);
  Code number = code(written);
  if (number.form == Form::kBool || (written.is_constant && written.integer < 0))
    number = exact(written, number);
  const Unit& unit = piece.unit;
  if (unit.whole_words) return applied("for_even_bytes", number);
  if (unit.size == unit.step && unit.size <= 2)
    return applied(unit.size == 1 ? "for_bytes" : "for_words", number);
  return applied("for_elements", number, unit.size, unit.step);
}

std::string Emitter::constant_piece(const Expr& piece, bool upward) {
  if (!upward) return applied(".text", string_literal(repeated(piece))).text;
  const std::string times = piece.repeat == 1 ? "" : join(piece.repeat);
  const Type& type = piece.item_type;
  const long size = size_of(type);
  constexpr long kMostNumbers = 2000;  // A longer list compiles much faster as a string.
  if ((!is_integer(type) && type.kind != Kind::kFixed) || piece.text.empty() ||
      std::ssize(piece.text) > size * kMostNumbers) {
    return applied(".text", string_literal(piece.text), times).text;
  }
  std::vector<std::string> numbers;
  for (std::size_t at = 0; at < piece.text.size(); at += size) {
    std::uint64_t pattern = (piece.text[at] & 0x80) != 0 ? UINT64_MAX : 0;
    for (const char byte : piece.text.substr(at, size))
      pattern = pattern << 8 | static_cast<unsigned char>(byte);
    numbers.push_back(number(type, static_cast<std::int64_t>(pattern), 10).text);
  }
  return applied(join(".numbers<", native_type(type), '>'), join('{', listed(numbers), '}'), times)
      .text;
}

// `next` is a String*. An INT gets a word address only if every operand has one.
Code Emitter::store_next(const Expr& statement, const Expr* target, const Code& next) {
  const Expr& first = statement.operand(0);
  Code value = next;
  const bool is_cell =
      target->op != Op::kDereference && target->op != Op::kElement && target->shape->is_pointer();
  if (is_cell) {
    const Address kind = target->shape->address();
    const std::string type = stored_type(target->shape->type);
    if (program_.is_old() && kind != Address::kExtended && first.addressing == Address::kExtended)
      value = applied("in_segment<String>", value);
    value = kind == Address::kWord ? applied(join("word_holding<", type, '>'), value)
                                   : Pointer{value, "String"}.to(type);
  } else if (target->type.kind == Kind::kInt32 || target->type.address != Address::kNone) {
    value = address_value(
        value, target->type.kind == Kind::kInt32 ? Address::kExtended : target->type.address);
  } else {
    const bool all_words =
        statement.op != Op::kScan && !first.shape->by_bytes &&
        std::ranges::none_of(statement.operands, [](const Expr* piece) {
          return piece != nullptr && piece->op == Op::kPiece && piece->operand(0).shape->by_bytes;
        });
    value = address_value(value, all_words ? Address::kWord : Address::kByte);
  }
  return {join(place(*target).within(Binding::kUnary), " = ", value.argument()),
          Binding::kAssignment};
}

Code Emitter::move(const Expr& expr) {
  const Expr& destination = expr.operand(0);
  const bool upward = expr.text == "':='";
  const Code to = pointer_to(destination).code;
  std::string text = (upward ? applied("copy_to", to)
                             : applied("CopyDown", to, last_size(destination, expr.operand(2))))
                         .text;
  for (std::size_t index = 2; index < expr.operands.size(); ++index) {
    const Expr& piece = expr.operand(index);
    if (piece.op == Op::kText) {
      text += constant_piece(piece, upward);
      continue;
    }
    const Expr located = Sequence::locating(piece.operand(0));
    Sequence sequence(*this, {&located, &piece.operand(1)});
    const bool is_held = sequence.is_needed(located);
    const Code so_far = is_held ? sequence.hold({text}, "auto") : Code{text};
    const Code from = sequence.pointer(located, pointer_to(piece.operand(0)).code);
    const Code step =
        applied(so_far.text + ".from", from, upward ? "" : join(last_size(piece.operand(0), piece)),
                extent(piece));
    text = sequence.finish(step).postfix();
  }
  return expr.operands[1] == nullptr ? Code{text}
                                     : store_next(expr, expr.operands[1], {text + ".next()"});
}

Code Emitter::group_comparison(const Expr& expr) {
  const Expr& piece = expr.operand(1);
  const bool is_text = piece.op == Op::kText;
  const Expr left_place = Sequence::locating(expr.operand(0));
  const Expr right_place = Sequence::locating(is_text ? expr.operand(0) : piece.operand(0));
  Sequence sequence(*this, {&left_place, is_text ? nullptr : &right_place,
                            is_text ? nullptr : &piece.operand(1)});
  const Code left = sequence.pointer(left_place, pointer_to(expr.operand(0)).code);
  const std::string bytes = is_text ? repeated(piece) : "";
  const Code right = is_text ? Code{string_literal(bytes)}
                             : sequence.pointer(right_place, pointer_to(piece.operand(0)).code);
  const Code size = !is_text                          ? extent(piece)
                    : expr.operand(0).shape->by_bytes ? applied("for_bytes", bytes.size())
                                                      : applied("for_words", bytes.size() / 2);
  const Expr* const target = expr.operands[2];
  const Code next = target == nullptr ? Code{} : sequence.hold({"nullptr"}, "String*");
  Code outcome = applied("compare_group", left, right, size, next.text);
  if (expr.must_set != 0) outcome = {"cc = " + outcome.text, Binding::kAssignment};
  if (target == nullptr) return sequence.finish(test(expr.text, outcome));
  const Code result = test(expr.text, sequence.hold(outcome));
  return sequence.finish({join(store_next(expr, target, next).text, "; ", result.text),
                          Binding::kStatements, Form::kBool});
}

Code Emitter::scan(const Expr& expr) {
  const Expr located = Sequence::locating(expr.operand(0));
  Sequence sequence(*this, {&located, &expr.operand(1)});
  const Code start = sequence.pointer(located, pointer_to(expr.operand(0)).code);
  Code found = applied(expr.text, start, code(expr.operand(1)));
  if (expr.must_set != 0) found = applied("note_carry", "carry", found);
  return sequence.finish(expr.operands[2] == nullptr
                             ? found
                             : store_next(expr, expr.operands[2], {found.text + ".address"}));
}

}  // namespace talc
