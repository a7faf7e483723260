// The standard functions that work at run time.

#include <algorithm>
#include <array>

#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"
#include "porting/tal/typing/builder.h"

namespace talc {

namespace {

// A function of one number. Each letter of `takes` is a type: I for INT, D for INT(32), F for FIXED
// and R for either REAL.
struct Conversion {
  std::string_view name;
  std::string_view takes;
  Kind gives;
  bool can_overflow;
  std::string_view in_kit;  // Empty if the value stays as it is.
};

constexpr std::array<Conversion, 31> kConversions = {{
    {"$INT", "I", Kind::kInt, false, ""},
    {"$INT", "D", Kind::kInt, false, "$INT"},
    {"$INT", "FR", Kind::kInt, true, "$INT"},
    {"$INTR", "I", Kind::kInt, false, ""},
    {"$INTR", "D", Kind::kInt, false, "$INT"},
    {"$INTR", "FR", Kind::kInt, true, "$INTR"},
    {"$INT_OV", "D", Kind::kInt, true, "$INT_OV"},
    {"$HIGH", "D", Kind::kInt, false, "$HIGH"},
    {"$DBL", "I", Kind::kInt32, false, "$DBL"},
    {"$DBL", "D", Kind::kInt32, false, ""},
    {"$DBL", "FR", Kind::kInt32, true, "$DBL"},
    {"$DBLR", "I", Kind::kInt32, false, "$DBL"},
    {"$DBLR", "D", Kind::kInt32, false, ""},
    {"$DBLR", "FR", Kind::kInt32, true, "$DBLR"},
    {"$UDBL", "I", Kind::kInt32, false, "$UDBL"},
    {"$FIX", "ID", Kind::kFixed, false, "$FIX"},
    {"$FIX", "R", Kind::kFixed, true, "$FIX"},
    {"$FIXR", "ID", Kind::kFixed, false, "$FIX"},
    {"$FIXR", "R", Kind::kFixed, true, "$FIXR"},
    {"$FIXI", "F", Kind::kInt, true, "$FIXI"},
    {"$FIXL", "F", Kind::kInt, true, "$FIXL"},
    {"$FIXD", "F", Kind::kInt32, true, "$FIXD"},
    {"$FLT", "IDFR", Kind::kReal, false, "$FLT"},
    {"$FLTR", "IDFR", Kind::kReal, false, "$FLT"},
    {"$EFLT", "IDFR", Kind::kReal64, false, "$EFLT"},
    {"$EFLTR", "IDFR", Kind::kReal64, false, "$EFLT"},
    {"$COMP", "I", Kind::kInt, false, "$COMP"},
    {"$ALPHA", "I", Kind::kInt, false, "$ALPHA"},
    {"$NUMERIC", "I", Kind::kInt, false, "$NUMERIC"},
    {"$SPECIAL", "I", Kind::kInt, false, "$SPECIAL"},
    {"$ABS", "IDFR", Kind::kNone, true, "$ABS"},
}};

char letter_of(const Type& type) {
  const Kind kind = value_type(type).kind;
  return kind == Kind::kInt ? 'I' : kind == Kind::kInt32 ? 'D' : kind == Kind::kFixed ? 'F' : 'R';
}

void refuse_if_unsupported(const std::string& name, const Location& where) {
  if (is_among(name, " $RP $USERCODE $SWITCHES $AXADR $BOUNDS ")) {
    fail(where, name, " is not supported: it belongs to machine-level TAL");
  }
  if (is_among(name,
               " $EXECUTEIO $FREEZE $HALT $INTERROGATEHIO $INTERROGATEIO $LOCATESPTHDR $LOCKPAGE"
               " $READBASELIMIT $READSPT $READTIME $TRIGGER $UNLOCKPAGE $WRITEPTE ")) {
    fail(where, name, " is not supported: it is a privileged routine");
  }
  if (name.starts_with("$ATOMIC_") || name.find("SG") != name.npos ||
      name.find("64") != name.npos ||
      is_among(name, " $CHECKSUM $COUNTDUPS $MOVENONDUP $MOVEANDCXSUMBYTES $STACK_ALLOCATE ")) {
    fail(where, name, " is not supported");
  }
}

void check_count(const std::string& name, const std::vector<Expr*>& arguments, std::size_t count,
                 const Location& where) {
  if (arguments.size() != count)
    fail(where, name, " takes ", count, count == 1 ? " argument" : " arguments");
}

}  // namespace

bool Builder::is_standard_routine(std::string_view name) {
  return is_among(
      name, " $FILL8 $FILL16 $FILL32 $EXCHANGE $FIXEDTOASCII $ASCIITOFIXED $UDIVREM16 $UDIVREM32 ");
}

Expr* Builder::conversion(const std::string& name, Expr* argument, const Location& where) {
  argument = value(argument);
  const auto row = std::ranges::find_if(kConversions, [&](const Conversion& candidate) {
    return candidate.name == name &&
           candidate.takes.find(letter_of(argument->type)) != std::string_view::npos;
  });
  if (row == kConversions.end() || is_checked_address(*argument)) {
    fail(argument->where, "type mismatch: ", name, " cannot take ",
         describe(value_type(argument->type)));
  }
  const Type type = row->gives != Kind::kNone
                        ? Type{row->gives}
                        : Type{value_type(argument->type).kind, argument->type.places};
  if (row->in_kit.empty()) return retype(argument, type);
  Expr* expr = function(std::string(row->in_kit), type, {argument}, where, row->can_overflow);
  if (is_among(name, " $ALPHA $NUMERIC $SPECIAL ")) expr->may_set = kCode;
  return expr;
}

Expr* Builder::standard_function(const std::string& name, std::vector<Expr*> arguments,
                                 const Location& where) {
  refuse_if_unsupported(name, where);
  if (is_standard_routine(name)) return standard_routine(name, std::move(arguments), where);
  if (Expr* address = address_function(name, arguments, where)) return address;
  const auto count = [&](std::size_t wanted) { check_count(name, arguments, wanted, where); };
  if (name == "$CARRY" || name == "$OVERFLOW") {
    count(0);
    return node(name == "$CARRY" ? Op::kCarry : Op::kOverflow, where, kInt);
  }
  if (name == "$READCLOCK") {
    count(0);
    Expr* expr = function(name, fixed_type(0), {}, where);
    expr->effects = kOnMemory;
    return expr;
  }
  if (is_among(name, " $MIN $MAX ")) {
    count(2);
    const Type type = common_type(arguments, name);
    return function(name, type, arguments, where);
  }
  if (is_among(name, " $LMIN $LMAX $DBLL ")) {
    count(2);
    return function(name, name == "$DBLL" ? kInt32 : kInt,
                    {convert(arguments[0], kInt, name), convert(arguments[1], kInt, name)}, where);
  }
  if (is_among(name, " $IFIX $LFIX $DFIX $SCALE ")) {
    count(2);
    const bool scales = name == "$SCALE";
    const int from = scales ? arguments[0]->type.places : 0;
    const long by = constant(arguments[1], "the number of places", -limits::kPlaces - from,
                             limits::kPlaces - from);
    Expr* number = convert(arguments[0],
                           scales            ? fixed_type(from)
                           : name == "$DFIX" ? kInt32
                                             : kInt,
                           name);
    return function(join(name, '<', by, '>'), fixed_type(from + static_cast<int>(by)), {number},
                    where, scales);
  }
  if (name == "$OPTIONAL") fail(where, "$OPTIONAL may stand only as a whole argument");
  if (std::ranges::find(kConversions, name, &Conversion::name) == kConversions.end() &&
      !is_among(name, " $XADR $LADR ")) {
    fail(where, name, " is not a standard function");
  }
  count(1);
  return conversion(name, arguments[0], where);
}

Expr* Builder::standard_routine(const std::string& name, std::vector<Expr*> arguments,
                                const Location& where) {
  const auto count = [&](std::size_t wanted) { check_count(name, arguments, wanted, where); };
  const auto input = [&](std::size_t index, const Type& type) {
    arguments[index] = convert(arguments[index], type, name);
  };
  // A variable of the same size as `type`, or with `any_size` the area that starts at one.
  const auto output = [&](std::size_t index, const Type& type, bool any_size = false) {
    Expr* place = arguments[index];
    if (place->type.address != Address::kNone && (any_size || !is_place(*place))) {
      place = place_of(value(place), type);
    }
    addressable(place, join("argument ", index + 1, " of ", name),
                name != "$ASCIITOFIXED" || index > 0);
    if (!any_size && place->type.kind != type.kind) mismatch(*place, type, name);
    arguments[index] = node(Op::kReference, where, type, {place});
  };
  const Type stored{.kind = Kind::kFixed, .unscaled = true};

  std::string in_kit = name;
  if (name.starts_with("$FILL")) {
    count(3);
    const Type element = name == "$FILL8" ? kString : name == "$FILL16" ? kInt : kInt32;
    output(0, element, true);
    arguments[1] = integer(arguments[1], "the number of repetitions");
    input(2, value_type(element));
    in_kit = "fill_with";
  } else if (name == "$EXCHANGE") {
    count(2);
    const Type type = addressable(arguments[0], "argument 1 of $EXCHANGE")->type;
    if (type.kind == Kind::kStruct) fail(where, "$EXCHANGE cannot take a structure");
    output(0, type);
    output(1, type);
  } else if (name == "$FIXEDTOASCII") {
    count(3);
    input(0, stored);
    output(1, kString, true);
    input(2, kInt);
  } else if (name == "$ASCIITOFIXED") {
    count(5);
    output(0, kString, true);
    input(1, kInt);
    output(2, kInt);
    input(3, stored);
    output(4, fixed_type(0));
  } else {
    count(4);
    input(0, kInt32);
    input(1, kInt);
    output(2, name == "$UDIVREM16" ? kInt : kInt32);
    output(3, kInt);
  }
  Expr* expr = function(in_kit, {}, std::move(arguments), where,
                        in_kit != "fill_with" && name != "$EXCHANGE");
  expr->effects |= kOnMemory;
  if (name == "$ASCIITOFIXED") expr->may_set |= kCode;
  return expr;
}

}  // namespace talc
