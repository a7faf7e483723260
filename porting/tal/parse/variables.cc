// Variables: where each one lives, equivalences, and initial values.

#include "porting/tal/parse/parser.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

bool tests_indicator(const Expr* expr) {
  return expr != nullptr &&
         (expr->op == Op::kTestCode || expr->op == Op::kCarry || expr->op == Op::kOverflow ||
          std::ranges::any_of(expr->operands, tests_indicator));
}

bool is_fixed_address(const Expr& expr) {
  if (expr.is_constant) return true;
  if (expr.op == Op::kCall || expr.op == Op::kAssign ||
      (is_place(expr) && expr.type.kind != Kind::kProcedure))
    return false;
  if (expr.op == Op::kAddress) return expr.effects == 0;
  return std::ranges::all_of(expr.operands, [](const Expr* operand) {
    return operand == nullptr || is_fixed_address(*operand);
  });
}

// From the start of its storage to its element 0.
long offset_of_zero(const Shape& shape) {
  return shape.is_pointer() ? 0 : -shape.low * size_of(shape.type);
}

}  // namespace

// item = id [ ":=" expr ] | [ ind ] id bounds [ ":=" initial ] | id [ bounds ] "=" "'P'" ":="
// initial
//      | ind id [ referral ] [ refalign ] [ ":=" expr ] | [ ind ] id [ referral | bounds ] "="
//      place
void Parser::variable(const Type& type, bool is_volatile) {
  Declarator item = declarator(type, is_volatile, "the name of a variable");
  if (!accept("=")) return initializer(allocate(std::move(item)));
  if (accept("'P'")) return read_only_array(item);
  equivalence(std::move(item));
}

Variable& Parser::new_variable(const Token& name, const Shape& shape) {
  Variable& variable = program_.all_variables.emplace_back();
  variable.name = name.text;
  variable.where = name.where;
  variable.shape = shape;
  variable.owner = body_ == nullptr ? nullptr : body_->routine;
  if (shape.size() > limits::kVariableBytes) {
    fail(name.where, "a variable may have at most ", limits::kVariableBytes >> 20, " MiB");
  }
  return variable;
}

void Parser::give_home(Variable& variable) {
  if (variable.owner != nullptr) {
    variable.owner->variables.push_back(&variable);
  } else if (variable.is_equivalence) {
    program_.equivalences.push_back(&variable);
  } else {
    current_block(variable.is_body && variable.shape.extended).variables.push_back(&variable);
  }
}

// Returns the variable that holds the data. In TAL an indirect one is a pointer to that.
Variable& Parser::allocate(Declarator declarator) {
  Shape& shape = declarator.shape;
  const bool is_sublocal = body_ != nullptr && body_->outer != nullptr;
  const bool is_indirect = declarator.indirection != Indirection::kNone && !shape.is_pointer();
  if (is_indirect) shape.extended = declarator.indirection == Indirection::kExtended;
  Variable& data = new_variable(declarator.name, shape);
  data.is_indirect = is_indirect && !is_sublocal;
  if (!data.is_indirect || !program_.is_old()) {
    declare(declarator.name, {&data, {}});
    give_home(data);
    return data;
  }
  make_pointer(shape, declarator.indirection);
  Variable& pointer = new_variable(declarator.name, shape);
  declare(declarator.name, {&pointer, {}});
  data.is_body = true;
  give_home(pointer);
  give_home(data);
  Expr* first = build_.denoted(build_.cell(data, data.where), nullptr);
  initialize(pointer, build_.assign(build_.cell(pointer, data.where),
                                    build_.address_of(first, data.where), data.where));
  return data;
}

void Parser::read_only_array(Declarator& declarator) {
  Shape& shape = declarator.shape;
  if (declarator.indirection != Indirection::kNone || shape.type.kind == Kind::kUnsigned) {
    fail(declarator.name.where, "a read-only array cannot be indirect or UNSIGNED");
  }
  expect(":=", "and the contents of the read-only array");
  Variable& array = new_variable(declarator.name, shape);
  array.owner = nullptr;
  Expr* bytes = constant_list(*build_.cell(array, array.where), nullptr, true);
  if (!shape.is_array) {
    const long size = size_of(shape.type);
    array.shape.is_array = true;
    array.shape.high = (std::ssize(bytes->text) * bytes->repeat + size - 1) / size - 1;
  }
  declare(declarator.name, {&array, {}});
  area_named("", "constants", program_.is_old()).variables.push_back(&array);
  fill(array, bytes);
  array.shape.read_only = true;
}

// place = ( id | "'G'" | "'L'" | "'S'" | "'SG'" ) [ "[" const "]" ] [ ( "+" | "-" ) const ]
void Parser::equivalence(Declarator declarator) {
  Shape& shape = declarator.shape;
  if (declarator.indirection != Indirection::kNone) make_pointer(shape, declarator.indirection);
  const Token base = peek();
  if (shape.type.kind == Kind::kUnsigned) fail(base.where, "an UNSIGNED cannot be an equivalence");
  if (base.kind == TokenKind::kSymbol && is_among(base.key, " 'L' 'S' 'SG' 'SGX' ")) {
    fail(base.where, "the base ", base.key, " is not supported: it belongs to machine-level TAL");
  }
  if (base.is("'G'") && !program_.is_old())
    fail(base.where, "pTAL has no 'G' base; use --dialect tal");
  if (!base.is("'G'") && base.kind != TokenKind::kName) unexpected("the name of a variable");
  take();
  Variable* old = base.is("'G'") ? nullptr : look_up(base).as<Variable>();
  if (!base.is("'G'") &&
      (old == nullptr || old->is_register || old->shape.type.kind == Kind::kProcedure)) {
    fail(base.where, base.text, " is not a variable");
  }
  if (old != nullptr && old->shape.read_only)
    fail(base.where, "a read-only array can have no equivalence");

  long offset = old == nullptr ? 0 : offset_of_zero(old->shape);
  if (accept("[")) {
    if (old != nullptr &&
        (old->shape.is_pointer() || old->is_indirect || old->shape.type.kind == Kind::kUnsigned)) {
      fail(base.where, "an equivalence takes an index only on a direct variable");
    }
    offset += build_.constant(expression(), "the index of an equivalence", INT16_MIN, INT16_MAX) *
              (old == nullptr ? 2 : size_of(old->shape.type));
    expect("]");
  }
  if (at("+") || at("-")) {
    const long sign = take().is("+") ? 2 : -2;
    offset += sign * build_.constant(term(), "the offset of an equivalence", INT16_MIN, INT16_MAX);
  }
  if (offset % 2 != 0 && !(shape.by_bytes && !shape.is_pointer())) {
    fail(base.where, "an equivalence must land on a word, not on an odd byte");
  }

  // pTAL keeps no pointer for an indirect variable, so one is made for the equivalence to name.
  if (old != nullptr && old->is_indirect && !program_.is_old()) {
    Shape cell = old->shape;
    make_pointer(cell, cell.extended ? Indirection::kExtended : Indirection::kStandard);
    Variable& pointer = new_variable(base, cell);
    if (body_ == nullptr) {
      area_named("", "pointers", false).variables.push_back(&pointer);
    } else {
      give_home(pointer);
    }
    Expr* first =
        build_.address_of(build_.denoted(build_.cell(*old, base.where), nullptr), base.where);
    initialize(pointer, build_.assign(build_.cell(pointer, base.where), first, base.where));
    offset -= offset_of_zero(old->shape);
    old = &pointer;
  }

  Variable& variable = new_variable(declarator.name, shape);
  variable.is_equivalence = true;
  variable.addressed = true;
  variable.over = old;
  variable.offset = offset - offset_of_zero(shape);
  if (old == nullptr && (variable.offset < 0 || variable.offset + shape.size() > UINT16_MAX)) {
    fail(base.where, "this lies outside the lower half of the data segment");
  }
  if (!program_.is_old() &&
      (variable.offset < 0 || variable.offset + shape.size() > (old->shape.size() + 1) / 2 * 2)) {
    fail(declarator.name.where, "in pTAL ", variable.name, " must lie inside ", base.text);
  }
  declare(declarator.name, {&variable, {}});
  give_home(variable);
}

void Parser::initialize(const Variable& variable, Expr* action) {
  Stmt* stmt = evaluation(action);
  stmt->where = variable.where;
  stmt->initializes = &variable;
  (variable.owner == nullptr ? program_.initializers : variable.owner->initializers)
      .push_back(stmt);
}

void Parser::initializer(Variable& variable) {
  if (!at(":=")) return;
  const Location where = take().where;
  const Shape& shape = variable.shape;
  if (shape.type.kind == Kind::kUnsigned) fail(where, "an UNSIGNED takes no initial value");
  Expr* cell = build_.cell(variable, variable.where);
  if (shape.is_array || (!shape.is_pointer() && at("[")))
    return fill(variable, constant_list(*cell, nullptr, true));

  Expr* value = expression();
  if (value->op == Op::kText && !shape.is_pointer()) {
    // A string is justified to the left.
    if (std::ssize(value->text) > size_of(shape.type) || !is_integer(value_type(shape.type))) {
      return fill(variable, constant_list(*cell, value, true));
    }
    std::string bytes = value->text;
    bytes.resize(size_of(shape.type));
    value = build_.text(bytes, value->where);
  }
  if (variable.owner == nullptr && (!is_fixed_address(*value) || tests_indicator(value))) {
    fail(value->where,
         "a global's initial value must be a constant, or the address of an earlier global");
  }
  if (variable.owner != nullptr && !variable.owner->subprocs.empty() && value->effects != 0) {
    fail(value->where,
         "a variable whose initial value makes a call must be declared before the subprocedures");
  }
  initialize(variable,
             build_.assign(cell, build_.convert(value, cell->type, variable.name), where));
}

// From the lower bound on; what is not reached is zero.
void Parser::fill(Variable& variable, Expr* bytes) {
  const long room = variable.shape.size();
  const long size = std::ssize(bytes->text) * bytes->repeat;
  if (size > room) {
    diagnostics_.warning(bytes->where, join("the initial value has ", size, " bytes, and ",
                                            variable.name, " holds only ", room));
    const std::string once = bytes->text;
    while (std::ssize(bytes->text) < room) bytes->text += once;
    bytes->text.resize(room);
    bytes->repeat = 1;
    bytes->item_type = {};
  }
  Expr* cell = build_.cell(variable, variable.where);
  if (size < room && variable.owner != nullptr)
    initialize(variable, build_.node(Op::kZero, variable.where, {}, {cell}));
  initialize(variable, build_.move("':='", cell, {bytes}, nullptr));
}

// initial = const | string | list. `first` is its first expression, if that has been read.
Expr* Parser::constant_list(const Expr& target, Expr* first, bool is_initializer) {
  const Location where = first != nullptr ? first->where : peek().where;
  if (first == nullptr && !at("[") && !at_word("FIELDALIGN")) first = sum();
  Type item_type;
  int repeat = 1;
  const bool is_list = first == nullptr || at_repetition();
  std::string bytes;
  if (is_list) {
    bytes = list_item(target, first, item_type, &repeat);
  } else {
    bytes = build_.bytes_of(first, target, is_initializer && first->op != Op::kText);
  }
  Expr* result = build_.text(std::move(bytes), where);
  result->repeat = repeat;
  if (item_type.kind == target.type.kind) result->item_type = target.type;
  return result;
}

// list = [ const "*" ] [ fieldalign ] "[" initial { "," initial } "]"
// `item_type` becomes that of all the items, or STRING if they differ. The outermost repetition is
// left to the caller, who passes `repeat`.
std::string Parser::list_item(const Expr& target, Expr* first, Type& item_type, int* repeat) {
  const Nested nested(*this);
  if (first == nullptr && !at("[") && !at_word("FIELDALIGN")) first = sum();
  long times = 1;
  if (first != nullptr) {
    if (!at_repetition()) {
      const bool is_alike = first->op != Op::kText &&
                            (item_type.kind == Kind::kNone || item_type.kind == first->type.kind);
      item_type = is_alike ? first->type : kString;
      return build_.bytes_of(first, target, true);
    }
    times = build_.constant(first, "a repetition count", 0, limits::kConstantBytes);
    take();
  }
  if (at("FIELDALIGN")) field_align(FieldAlign::kShared2);
  const Location where = expect("[").where;
  std::string once;
  do {
    once += list_item(target, nullptr, item_type, nullptr);
    if (std::ssize(once) * std::max(times, 1L) > limits::kConstantBytes) {
      fail(where, "a constant list may have at most ", limits::kConstantBytes, " bytes");
    }
  } while (accept(","));
  expect("]", "at the end of the list");
  if (repeat != nullptr && times > 0) {
    *repeat = static_cast<int>(times);
    return once;
  }
  std::string all;
  while (!once.empty() && times-- > 0) all += once;
  return all;
}

}  // namespace talc
