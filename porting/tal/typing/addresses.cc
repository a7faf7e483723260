// Addresses: TAL's integers, and the types that pTAL checks.

#include "porting/tal/source/text.h"
#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

bool is_one(const Expr& expr) {
  return expr.is_constant && expr.type.kind == Kind::kInt && expr.integer == 1;
}
bool is_sum(const std::string& op) { return op == "+" || op == "'+'"; }
bool is_difference(const std::string& op) { return op == "-" || op == "'-'"; }

Address named(std::string_view name) {
  if (name == "BADDR" || name == "CBADDR") return Address::kByte;
  if (name == "WADDR" || name == "CWADDR") return Address::kWord;
  return name == "EXTADDR" || name == "EXT32ADDR" ? Address::kExtended : Address::kNone;
}

}  // namespace

Type Builder::address_type(Address kind) const {
  const bool is_short =
      kind == Address::kByte || kind == Address::kWord || kind == Address::kProcedure;
  return {.kind = program_.is_old() && is_short ? Kind::kInt : Kind::kInt32, .address = kind};
}

// One of pTAL's that is not also an INT(32), as an EXTADDR is.
bool Builder::is_checked_address(const Expr& expr) const {
  return !program_.is_old() && expr.type.address != Address::kNone &&
         expr.type.address != Address::kExtended;
}

Expr* Builder::address_of(Expr* place, const Location& where) {
  addressable(place, "the operand of @");
  Expr* expr = node(Op::kAddress, where, address_type(place->addressing), {place});
  expr->text = "@";
  return expr;
}

// `conversion` names a function of the kit that the pointer goes through.
Expr* Builder::place_of(Expr* address, const Type& type, std::string conversion) {
  Shape& shape = program_.all_shapes.emplace_back();
  shape.type = type;
  shape.by_bytes = type.kind == Kind::kString;
  Expr* place = node(Op::kPlaceOf, address->where, type, {address});
  place->shape = &shape;
  place->addressing = address->type.kind == Kind::kInt ? address->type.address : Address::kExtended;
  place->text = std::move(conversion);
  return place;
}

Expr* Builder::procedure(Routine& routine, const Location& where) {
  if (routine.parent != nullptr) {
    fail(where, "a subprocedure cannot be a parameter, and @ of a subprocedure is not supported");
  }
  if (routine.signature->language == Language::kGuardian) {
    fail(where, "a Guardian procedure cannot be a parameter; pass a procedure that calls ",
         routine.name);
  }
  routine.is_used = true;
  Expr* expr = node(Op::kProcedure, where, {Kind::kProcedure});
  expr->routine = &routine;
  return expr;
}

Expr* Builder::procedure_address(Expr* procedure) {
  return function(program_.is_old() ? "procedure_index" : "procedure_address",
                  address_type(Address::kProcedure), {procedure}, procedure->where);
}

// What $UDBL made of a 16-bit address, as an extended one that compares equal to $XADR's.
Expr* Builder::real_address(Expr* expr) {
  if (expr->type.address != Address::kSegmentOffset) return expr;
  return node(Op::kAddress, expr->where, address_type(Address::kExtended),
              {place_of(expr, kString)});
}

Expr* Builder::convert_address(Expr* expr, const Type& to, std::string_view role) {
  if (to.kind == Kind::kProcedure) {
    if (expr->op == Op::kFunction && expr->text.starts_with("procedure_")) expr = expr->operands[0];
    if (expr->type.kind == Kind::kProcedure) return expr;
    if (expr->type.address != Address::kProcedure &&
        !(expr->op != Op::kText && expr->is_constant && expr->integer == 0) &&
        !(program_.is_old() && expr->type.kind == Kind::kInt && !expr->is_constant)) {
      fail(expr->where, role, " takes a procedure");
    }
    return function(program_.is_old() ? "indexed_procedure" : "procedure_at", {Kind::kProcedure},
                    {convert(expr, address_type(Address::kProcedure), role)}, expr->where);
  }
  const Type from = value_type(expr->type);
  if (program_.is_old()) {
    if (from.kind != to.kind) mismatch(*expr, to, role);
    return to.address == Address::kExtended ? real_address(expr) : expr;
  }
  if (expr->is_constant && is_integer(from) && to.address != Address::kNone)
    return retype(expr, to);
  const bool is_wide = to.address == Address::kExtended && from.kind == Kind::kInt32 &&
                       from.address == Address::kNone;
  if (from.address != to.address && !is_wide) mismatch(*expr, to, role);
  return expr;
}

// What is still known of an address after integer arithmetic on it.
Address Builder::address_after(const std::string& op, const Expr& left, const Expr& right) {
  const Address a = left.type.address;
  const Address b = right.type.address;
  if (is_sum(op) && a == Address::kNone) return b;
  if ((is_sum(op) || is_difference(op) || op == "LAND" || op == "LOR") && b == Address::kNone)
    return a;
  if (!is_one(right)) return Address::kNone;
  if (op == "'>>'") return a == Address::kByte ? Address::kWord : Address::kNone;
  if (op != "'<<'" && op != "<<") return Address::kNone;
  return a == Address::kWord          ? Address::kByte
         : a == Address::kWidenedWord ? Address::kSegmentOffset
                                      : Address::kNone;
}

// Null if it is plain arithmetic.
Expr* Builder::address_operation(const std::string& op, Expr* left, Expr* right,
                                 const Location& where) {
  const Address a = left->type.address;
  const Address b = right->type.address;
  if (a == Address::kProcedure || b == Address::kProcedure) {
    fail(where, "arithmetic on a procedure's address is not supported");
  }
  if ((a == Address::kExtended && b == Address::kSegmentOffset) ||
      (b == Address::kExtended && a == Address::kSegmentOffset)) {
    return binary(op, real_address(left), real_address(right), where);
  }
  if (!is_checked_address(*left) && !is_checked_address(*right)) return nullptr;

  const bool by_int = value_type(right->type).kind == Kind::kInt;
  if (is_sum(op) && a == Address::kNone) return address_operation(op, right, left, where);
  if (((is_sum(op) || is_difference(op)) && by_int) || (is_difference(op) && a == b)) {
    Expr* expr = node(by_int ? Op::kAddressStep : Op::kAddressSpan, where,
                      by_int ? address_type(a) : kInt, {left, right});
    expr->text = is_sum(op) ? "+" : "-";
    if (!by_int) expr->may_set = kCode;
    if (is_checked_address(*left)) return expr;
  }
  if (a == Address::kWord && (op == "'<<'" || op == "<<") && is_one(*right)) {
    return retype(left, address_type(Address::kByte));
  }
  if (a == Address::kByte && op == "'>>'" && is_one(*right)) {
    return node(Op::kAddress, where, address_type(Address::kWord),
                {place_of(left, kInt, "word_holding")});
  }
  // Masks align a byte address, or test its low bits.
  if (a == Address::kByte && (op == "LAND" || op == "LOR") && by_int && right->is_constant) {
    if (op == "LAND" && right->integer >= 0)
      return binary(op, function("$INT", kInt, {left}, where), right, where);
    return retype(binary(op, retype(left, kInt32), retype(right, kInt32), where), address_type(a));
  }
  bad_operands(op, *left, *right, where);
}

void Builder::match_addresses(std::string& op, Expr*& left, Expr*& right, const Location& where) {
  const Address a = left->type.address;
  const Address b = right->type.address;
  if (a == Address::kExtended || b == Address::kExtended) {
    left = real_address(left);
    right = real_address(right);
  }
  if (program_.is_old() || (a == Address::kNone && b == Address::kNone)) return;
  if (right->is_constant && is_integer(right->type) && a != Address::kNone)
    right = retype(right, address_type(a));
  if (left->is_constant && is_integer(left->type) && b != Address::kNone)
    left = retype(left, address_type(b));
  if (!is_checked_address(*left) && !is_checked_address(*right)) return;
  if (left->type.address != right->type.address) bad_operands(op, *left, *right, where);
  if (!op.starts_with('\'')) op = join('\'', op, '\'');
}

// Null if the function has nothing to do with addresses here.
Expr* Builder::address_function(const std::string& name, const std::vector<Expr*>& arguments,
                                const Location& where) {
  if (arguments.empty()) return nullptr;
  Expr* const last = arguments.back();
  const auto located = [&](Expr* place, Address kind) {
    return node(Op::kAddress, where, address_type(kind), {place});
  };
  if (arguments.size() == 1 && (name == "$XADR" || name == "$LADR")) {
    addressable(last, join("the argument of ", name));
    return located(last, name == "$XADR"         ? Address::kExtended
                         : last->shape->by_bytes ? Address::kByte
                                                 : Address::kWord);
  }

  const std::size_t split = name.find("_TO_");
  if (split != name.npos && arguments.size() == 1) {
    const Address from = named(std::string_view(name).substr(1, split - 1));
    const Address to = named(std::string_view(name).substr(split + 4));
    if (from == Address::kNone || to == Address::kNone) return nullptr;
    Expr* address = retype(convert(last, address_type(from), name), address_type(from));
    const bool to_word = to == Address::kWord;
    return located(place_of(address, to_word ? kInt : kString, to_word ? "word_holding" : ""), to);
  }

  const Address kind = last->type.address;
  const bool widens = (name == "$UDBL" && arguments.size() == 1) ||
                      (name == "$DBLL" && arguments.size() == 2 && arguments[0]->is_constant &&
                       arguments[0]->integer == 0);
  if (!widens || (kind != Address::kByte && kind != Address::kWord)) return nullptr;
  if (program_.is_old()) {
    return function(
        "$UDBL",
        address_type(kind == Address::kByte ? Address::kSegmentOffset : Address::kWidenedWord),
        {last}, where);
  }
  if (kind == Address::kByte) return retype(last, address_type(Address::kExtended));
  return binary("'>>'", retype(last, kInt32), number(1, kInt, where), where);
}

}  // namespace talc
