// Values: operators, comparisons and standard functions.

#include <map>

#include "porting/tal/emit/emitter.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

Code infix(const Code& left, std::string_view op, const Code& right, Binding binding,
           Form form = Form::kExact) {
  // Operators whose order readers doubt get parentheses.
  const bool is_doubtful = binding == Binding::kShift || binding == Binding::kBitwise;
  const Binding tighter = is_doubtful ? Binding::kUnary
                          : binding == Binding::kOr
                              ? Binding::kRelation
                              : static_cast<Binding>(static_cast<int>(binding) - 1);
  const bool chains = left.binding == binding && !is_doubtful && binding != Binding::kRelation;
  const Binding loosest = binding == Binding::kAnd ? Binding::kRelation : tighter;
  return {join(chains ? left.text : left.within(loosest), ' ', op, ' ', right.within(loosest)),
          binding, form};
}

std::string unquoted(const std::string& op) {
  return op.starts_with('\'') ? op.substr(1, op.size() - 2) : op;
}

}  // namespace

Code Emitter::code(const Expr& expr) {
  if (expr.is_constant && (expr.op == Op::kNumber || !shows_its_work(expr))) return constant(expr);
  if (is_place(expr)) return place(expr);
  switch (expr.op) {
    case Op::kLiteral:
      return {name_of(*expr.literal)};
    case Op::kAddress:
      return address_value(pointer_to(expr.operand(0)).code, expr.type.address);
    case Op::kRetype:
      return exact(expr.operand(0));
    case Op::kBits:
      return bit_field(expr);
    case Op::kAssign:
      return assignment(expr, true);
    case Op::kSelection:
      return selection(expr);
    case Op::kNot:
      return truth(expr.operand(0), false);
    case Op::kCompare:
      return comparison(expr);
    case Op::kCompareGroups:
      return group_comparison(expr);
    case Op::kTestCode:
      return test(expr.text, {"cc"});
    case Op::kCarry:
      return {"carry", Binding::kPostfix, Form::kBool};
    case Op::kOverflow:
      return {"overflow", Binding::kPostfix, Form::kBool};
    case Op::kBinary:
      return binary(expr);
    case Op::kAddressStep:
    case Op::kAddressSpan:
      return address_arithmetic(expr);
    case Op::kFunction:
      return function(expr);
    case Op::kCall:
      return call(expr, true);
    case Op::kGiven:
      return applied(expr.variable->owner->parent == nullptr ? "given.has" : "sub_given.has",
                     expr.variable->formal);
    case Op::kProcedure:
      return applied("procedure", name_of(*expr.routine));
    case Op::kMove:
      return move(expr);
    case Op::kScan:
      return scan(expr);
    case Op::kZero:
      return applied("zero", place(expr.operand(0)));
    case Op::kAnd:
    case Op::kOr: {
      const Code left = truth(expr.operand(0));
      return infix(left, expr.op == Op::kAnd ? "&&" : "||", truth(expr.operand(1)),
                   expr.op == Op::kAnd ? Binding::kAnd : Binding::kOr, Form::kBool);
    }
    case Op::kChoice: {
      const std::string test = truth(expr.operand(0)).within(Binding::kOr);
      const std::string yes = exact(expr.operand(1)).within(Binding::kOr);
      return {join(test, " ? ", yes, " : ", exact(expr.operand(2)).within(Binding::kOr)),
              Binding::kAssignment};
    }
    default:
      fail(expr.where, "this has no value");
  }
}

Code Emitter::exact(const Expr& expr, Code code) {
  if (code.form == Form::kExact) return code;
  if (code.form == Form::kPlain && expr.is_constant && expr.integer >= 0 &&
      code.binding == Binding::kUnary) {
    return {code.text + (expr.type.kind == Kind::kInt ? "_i" : "_d"), Binding::kUnary};
  }
  return applied(native_type(expr.type), code);
}

// Of one of the kit's operators.
Code Emitter::operand(const Expr& expr, Code code) {
  return code.form == Form::kField ? code : exact(expr, std::move(code));
}

// Where C++ wants an integer: an index, say.
Code Emitter::count(const Expr& expr) {
  Code result = code(expr);
  return result.form == Form::kPlain ? result : exact(expr, std::move(result));
}

Code Emitter::truth(const Expr& expr, bool wanted) {
  if (expr.is_constant && !shows_its_work(expr))
    return {(expr.integer != 0) == wanted ? "true" : "false", Binding::kPostfix, Form::kBool};
  if (!wanted && expr.op == Op::kCompare && !is_real(expr.operand(0).type)) {
    static const std::map<std::string, std::string> kOpposites = {
        {"<", ">="}, {"<=", ">"}, {"=", "<>"}, {"<>", "="}, {">=", "<"}, {">", "<="}};
    Expr opposite = expr;
    opposite.text.replace(expr.text.starts_with('\'') ? 1 : 0, unquoted(expr.text).size(),
                          kOpposites.at(unquoted(expr.text)));
    return comparison(opposite);
  }
  const Code value = code(expr);
  if (value.form != Form::kBool)
    return infix(value, wanted ? "!=" : "==", {"0"}, Binding::kRelation, Form::kBool);
  return wanted ? value : Code{'!' + value.within(Binding::kUnary), Binding::kUnary, Form::kBool};
}

// The last argument of an operation that can overflow; empty if it is to trap. With traps on, the
// flag can only be cleared, which `cleared` sees to.
std::string Emitter::on_overflow(const Expr& expr) {
  if (expr.traps || (expr.may_set & kOverflow) == 0) return "";
  if ((expr.must_set & kOverflow) == 0) return "kWrap";
  return expr.adds_to_overflow ? "also(overflow)" : "overflow";
}

namespace {

Code cleared(const Expr& expr, Code code) {
  if (!expr.traps || (expr.must_set & kOverflow) == 0 || expr.adds_to_overflow) return code;
  return {join("(overflow = false, ", code.argument(), ')'), Binding::kPostfix, code.form};
}

}  // namespace

Code Emitter::operation(const Expr& expr, const Code& left, const Code& right) {
  const std::string& op = expr.text;
  const std::string symbol = op == "'\\'" ? "%" : unquoted(op);
  const Binding binding = symbol == "+" || symbol == "-" ? Binding::kSum
                          : symbol.size() == 1           ? Binding::kProduct
                                                         : Binding::kShift;
  const Code a = operand(expr.operand(0), left);
  const std::string policy = on_overflow(expr);
  if (is_real(expr.type)) {
    const Code result =
        infix(exact(expr.operand(0), left), op, exact(expr.operand(1), right), binding);
    return policy == "kWrap" ? result : applied("finite", result, policy);
  }
  if (op == "XOR") return applied(join("exclusive_or<", native_type(expr.type), '>'), left, right);
  if (op == "LAND" || op == "LOR")
    return infix(a, op == "LAND" ? "&" : "|", right, Binding::kBitwise);
  if (op == "<<") return applied("shift_keeping_sign", exact(expr.operand(0), left), right);
  if (op == "'<<'" || op == ">>") return infix(a, symbol, right, binding);
  const bool is_flagged = binding == Binding::kSum || op.size() == 1;
  const Form form = is_flagged ? Form::kField : Form::kExact;
  if (op.size() > 1) {
    // The kit deletes % for every divisor that is not exactly an Int or an Int32.
    return infix(
        applied("as_unsigned", a, policy), symbol,
        symbol == "%" && right.form != Form::kPlain ? exact(expr.operand(1), right) : right,
        binding, form);
  }
  if (!policy.empty())
    return infix(applied("untrapped", a, policy == "kWrap" ? "" : policy), op, right, binding,
                 form);
  if (expr.type.kind == Kind::kFixed || (expr.must_set & kCarry) != 0)
    return infix(applied("checked", a), op, right, binding, form);
  return infix(a, op, operand(expr.operand(1), right), binding);
}

Code Emitter::binary(const Expr& expr) {
  Sequence sequence(*this, {&expr.operand(0), &expr.operand(1)});
  Code left = sequence.value(expr.operand(0), code(expr.operand(0)));
  Code right = code(expr.operand(1));
  // The flag is cleared as the operation begins, so its operands must be done by then.
  if ((expr.must_set & kOverflow) != 0) {
    if (expr.operand(0).effects != 0 && !sequence.is_needed(expr.operand(0)))
      left = sequence.hold(exact(expr.operand(0), left));
    if (!expr.operand(1).is_constant && !is_place(expr.operand(1)))
      right = sequence.hold(exact(expr.operand(1), right));
  }
  if (right.form == Form::kBool) right = exact(expr.operand(1), right);
  Code result = cleared(expr, operation(expr, left, right));
  if ((expr.must_set & kCarry) != 0)
    result = with_form(applied("note_carry", "carry", result), Form::kField);
  if ((expr.must_set & kCode) != 0) result = applied("note_sign", "cc", exact(expr, result));
  return sequence.finish(result);
}

Code Emitter::test(const std::string& relation, const Code& condition_code) {
  const std::string op = unquoted(relation);
  const std::string_view name = op == "<"    ? "less"
                                : op == "<=" ? "less_or_equal"
                                : op == "="  ? "equal"
                                : op == "<>" ? "not_equal"
                                : op == ">=" ? "greater_or_equal"
                                             : "greater";
  return {join(condition_code.postfix(), '.', name, "()"), Binding::kPostfix, Form::kBool};
}

Code Emitter::comparison(const Expr& expr) {
  const Expr& a = expr.operand(0);
  const Expr& b = expr.operand(1);
  Sequence sequence(*this, {&a, &b});
  Code left = sequence.value(a, code(a));
  Code right = code(b);
  const bool sets_code = expr.must_set != 0;
  if (sets_code || left.form == Form::kBool || is_real(a.type)) left = exact(a, left);
  if (sets_code || right.form == Form::kBool || is_real(a.type)) right = exact(b, right);
  const std::string op = unquoted(expr.text);
  if (op != expr.text && (sets_code || (op != "=" && op != "<>")))
    left = applied("as_unsigned", operand(a, left));
  if (sets_code)
    return sequence.finish(
        test(op, {"cc = " + applied("order", left, right).text, Binding::kAssignment}));
  return sequence.finish(infix(left,
                               op == "="    ? "=="
                               : op == "<>" ? "!="
                                            : op,
                               right, Binding::kRelation, Form::kBool));
}

Code Emitter::selection(const Expr& expr) {
  Sequence sequence(*this, {});
  const Code selector = sequence.hold(exact(expr.operand(0)));
  std::string text;
  const std::size_t last = expr.operands.size() - 1;
  for (std::size_t arm = 1; arm < last; ++arm) {
    text += join(selector.text, " == ", arm - 1, " ? ",
                 exact(expr.operand(arm)).within(Binding::kOr), " : ");
  }
  text += expr.operands[last] != nullptr
              ? exact(expr.operand(last)).within(Binding::kOr)
              : join("(trap_here(\"no arm of the CASE matches\"), ", native_type(expr.type), "())");
  return sequence.finish({text, Binding::kAssignment});
}

Code Emitter::bit_field(const Expr& expr) {
  const Expr& whole = expr.operand(0);
  Code value = code(whole);
  if (!is_place(whole) || (whole.type.kind == Kind::kString && expr.left_bit < 8))
    value = operand(whole, value);
  const std::string name = expr.left_bit == expr.right_bit
                               ? join("bit<", expr.left_bit, '>')
                               : join("bits<", expr.left_bit, ", ", expr.right_bit, '>');
  const Code field = with_form(applied(name, value), Form::kField);
  return is_place(whole) ? field : exact(expr, field);
}

Code Emitter::function(const Expr& expr) {
  const bool deduces = is_among(expr.text, " $FIX $FLT $EFLT $ABS $MIN $MAX fill_with ");
  const bool clears_flag = (expr.must_set & kOverflow) != 0;
  Sequence sequence(*this, {expr.operands.begin(), expr.operands.end()});
  std::vector<std::string> arguments;
  for (const Expr* given : expr.operands) {
    Code argument;
    if (given->op == Op::kReference) {
      const Pointer place = pointer_to(given->operand(0));
      argument =
          sequence.pointer(*given, Pointer{place.raw(), place.target}.to(stored_type(given->type)));
    } else {
      argument = deduces || is_real(given->type) || (given->is_constant && given->integer < 0)
                     ? exact(*given)
                     : code(*given);
      if (argument.form == Form::kBool) argument = exact(*given, argument);
      const bool reads_flag = clears_flag && !given->is_constant && !is_place(*given);
      argument =
          reads_flag ? sequence.hold(exact(*given, argument)) : sequence.value(*given, argument);
    }
    arguments.push_back(argument.argument());
  }
  const bool sets_code = (expr.must_set & kCode) != 0;
  const bool has_value = expr.type.kind != Kind::kNone;
  if (sets_code && has_value) arguments[0] = applied("note_class", "cc", arguments[0]).text;
  const Code result = cleared(expr, applied(expr.text, listed(arguments), on_overflow(expr)));
  return sequence.finish(sets_code && !has_value ? Code{"cc = " + result.text, Binding::kAssignment}
                                                 : result);
}

}  // namespace talc
