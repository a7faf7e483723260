// Moves, group comparisons and scans.

#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

// The source sets the unit.
Unit unit_of(UnitWord word, const Expr& source, const Expr& other) {
  const bool by_bytes = source.shape->by_bytes;
  const bool is_structure = source.type.kind == Kind::kStruct;
  const long size = size_of(source.type);
  switch (word) {
    case UnitWord::kBytes:
      return by_bytes || other.shape->by_bytes ? Unit{} : Unit{1, 2, true};
    case UnitWord::kWords:
      return {2, 2};
    case UnitWord::kElements:
      return {size, !is_structure ? size : by_bytes ? 1 : 2};
    case UnitWord::kNone:
      break;
  }
  return by_bytes ? Unit{} : is_structure ? Unit{2, 2} : Unit{size, size};
}

}  // namespace

Expr* Builder::piece(Expr* source, Expr* count, UnitWord unit, const Expr& destination) {
  addressable(source, "an operand with FOR");
  if (count == nullptr) {
    diagnostics_.warning(source->where, "this source has no FOR, so the count is 1");
    count = number(1, kInt, source->where);
  }
  Expr* expr = node(Op::kPiece, source->where, {}, {source, integer(count, "the count after FOR")});
  expr->unit = unit_of(unit, *source, destination);
  return expr;
}

Expr* Builder::next_target(Expr* next) {
  if (next == nullptr) return nullptr;
  next = target_of(next);
  const Type& type = next->type;
  if (next->op == Op::kBits || !is_integer(type) || type.address == Address::kProcedure ||
      (type.kind == Kind::kInt && !program_.is_old())) {
    fail(next->where, "what follows -> receives an address: write @ and a pointer");
  }
  return next;
}

Expr* Builder::move(const std::string& op, Expr* destination, const std::vector<Expr*>& pieces,
                    Expr* next) {
  std::vector<Expr*> operands = {destination, next_target(next)};
  operands.insert(operands.end(), pieces.begin(), pieces.end());
  Expr* expr = node(Op::kMove, destination->where, {}, std::move(operands));
  expr->text = op;
  expr->effects = kOnMemory | kOnLocals;
  return expr;
}

Expr* Builder::compare_groups(const std::string& op, Expr* left, Expr* piece, Expr* next) {
  Expr* expr = node(Op::kCompareGroups, left->where, kInt, {left, piece, next_target(next)});
  expr->text = op;
  expr->may_set = kCode;
  if (next != nullptr) expr->effects = kOnMemory | kOnLocals;
  return expr;
}

Expr* Builder::scan(std::string function, Expr* start, Expr* test, Expr* next) {
  addressable(start, "the start of a scan");
  Expr* expr = node(Op::kScan, start->where, {},
                    {start, convert(test, kInt, "the test of a scan"), next_target(next)});
  expr->text = std::move(function);
  expr->may_set = kCarry;
  expr->effects = kOnMemory | kOnLocals;
  return expr;
}

}  // namespace talc
