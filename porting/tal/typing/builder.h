// Makes expression nodes: checks their types, adds the conversions that TAL implies, and works out
// constants. Each call throws SourceError for what TAL does not allow.

#ifndef PORTING_TAL_TYPING_BUILDER_H_
#define PORTING_TAL_TYPING_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/token.h"
#include "porting/tal/tree/tree.h"

namespace talc {

// One argument as it is written. An empty place has no value.
struct Actual {
  Location where;
  Expr* value = nullptr;
  Expr* length = nullptr;     // After the colon of a pair.
  Expr* condition = nullptr;  // Of $OPTIONAL.
};

enum class UnitWord { kNone, kBytes, kWords, kElements };

class Builder {
 public:
  Builder(Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {}

  // What the directives and attributes say where the parser now is.
  void set_context(const Switches& switches, bool traps) {
    switches_ = &switches;
    traps_ = traps;
  }

  // ---- builder.cc ----
  Expr* node(Op op, const Location& where, Type type, std::vector<Expr*> operands = {});
  // Checks that it has a value: that it is no structure, say.
  Expr* value(Expr* expr);
  Expr* condition(Expr* expr);
  Expr* integer(Expr* expr, std::string_view role);
  // As an assignment does. `role` names the receiver, for a message.
  Expr* convert(Expr* expr, const Type& to, std::string_view role);
  Expr* assign(Expr* target, Expr* expr, const Location& where);
  Expr* choice(Expr* test, Expr* yes, Expr* no, const Location& where);
  Expr* selection(std::vector<Expr*> operands, const Location& where);
  [[nodiscard]] std::string describe(const Type& type) const;

  // ---- constants.cc ----
  Expr* number(const Token& token);
  Expr* number(std::int64_t number, const Type& type, const Location& where);
  Expr* text(std::string bytes, const Location& where);
  Expr* literal(const Literal& literal, const Location& where);
  // A constant INT or INT(32) from `low` to `high`.
  long constant(Expr* expr, std::string_view role, long low, long high);
  // The bytes of one item of a constant list for `target`, or of a constant that stands alone.
  std::string bytes_of(Expr* item, const Expr& target, bool in_list);

  // ---- operators.cc ----
  Expr* binary(const std::string& op, Expr* left, Expr* right, const Location& where);
  Expr* negate(Expr* expr, const Location& where);
  Expr* compare(const std::string& op, Expr* left, Expr* right, const Location& where);
  Expr* logical(Op op, std::vector<Expr*> operands, const Location& where);
  Expr* bits(Expr* expr, Expr* left, Expr* right, const Location& where);
  Expr* result_of(Expr* expr, const Type& declared);

  // ---- places.cc ----
  // The variable or field itself: for a pointer the pointer, and for an array all of it.
  Expr* cell(Variable& variable, const Location& where);
  Expr* member(Expr* structure, const Field& field, const Location& where);
  Expr* measured(const Layout& layout, const Location& where);
  // What the name of a cell denotes, with this index or none.
  Expr* denoted(Expr* cell, Expr* index);
  Expr* displaced(Expr* place, Expr* bytes);
  Expr* word_at(Expr* variable, const Location& where);
  // Checks that it is a place with an address, and that it may be stored in if `written`.
  Expr* addressable(Expr* expr, std::string_view role, bool written = false);

  // ---- addresses.cc ----
  [[nodiscard]] Type address_type(Address kind) const;
  Expr* address_of(Expr* place, const Location& where);
  Expr* procedure(Routine& routine, const Location& where);
  Expr* procedure_address(Expr* procedure);

  // ---- groups.cc ----
  Expr* piece(Expr* source, Expr* count, UnitWord unit, const Expr& destination);
  Expr* move(const std::string& op, Expr* destination, const std::vector<Expr*>& pieces,
             Expr* next);
  Expr* compare_groups(const std::string& op, Expr* left, Expr* piece, Expr* next);
  Expr* scan(std::string function, Expr* start, Expr* test, Expr* next);

  // ---- calls.cc ----
  // Of `routine`, or else through `target`.
  Expr* call(Routine* routine, Expr* target, std::string_view name,
             const std::vector<Actual>& actuals, const Location& where);

  // ---- functions.cc ----
  Expr* standard_function(const std::string& name, std::vector<Expr*> arguments,
                          const Location& where);
  static bool is_standard_routine(std::string_view name);

  // ---- measures.cc ----
  static bool is_measure(std::string_view name);
  Expr* measure(const std::string& name, Expr* argument, const Location& where);

 private:
  // builder.cc
  Expr* target_of(Expr* target);
  Expr* function(std::string name, const Type& type, std::vector<Expr*> arguments,
                 const Location& where, bool can_overflow = false);
  Expr* retype(Expr* expr, const Type& type);
  Expr* rescale(Expr* expr, int places, bool round);
  Expr* unscale(Expr* expr, int places);
  Type common_type(std::vector<Expr*>& values, std::string_view role);
  [[noreturn]] void mismatch(const Expr& expr, const Type& wanted, std::string_view role) const;

  // operators.cc
  Expr* arithmetic(const std::string& op, Expr* left, Expr* right, const Location& where);
  Expr* unsigned_division(const std::string& op, Expr* left, Expr* right, const Location& where);
  Expr* shift(std::string op, Expr* left, Expr* right, const Location& where);
  Expr* operation(const std::string& op, const Type& type, Expr* left, Expr* right,
                  const Location& where);
  [[noreturn]] void bad_operands(const std::string& op, const Expr& left, const Expr& right,
                                 const Location& where) const;

  // addresses.cc
  [[nodiscard]] bool is_checked_address(const Expr& expr) const;
  Expr* place_of(Expr* address, const Type& type, std::string conversion = "");
  Expr* convert_address(Expr* expr, const Type& to, std::string_view role);
  Expr* real_address(Expr* expr);
  Expr* address_operation(const std::string& op, Expr* left, Expr* right, const Location& where);
  void match_addresses(std::string& op, Expr*& left, Expr*& right, const Location& where);
  static Address address_after(const std::string& op, const Expr& left, const Expr& right);
  Expr* address_function(const std::string& name, const std::vector<Expr*>& arguments,
                         const Location& where);

  // groups.cc
  Expr* next_target(Expr* next);

  // calls.cc
  Expr* argument(Expr* actual, const Formal& formal, const Signature& signature,
                 std::string_view role);
  Expr* reference(Expr* actual, const Shape& formal, std::string_view role);

  // functions.cc
  Expr* conversion(const std::string& name, Expr* argument, const Location& where);
  Expr* standard_routine(const std::string& name, std::vector<Expr*> arguments,
                         const Location& where);

  Program& program_;
  Diagnostics& diagnostics_;
  const Switches* switches_ = nullptr;
  bool traps_ = true;
};

}  // namespace talc

#endif  // PORTING_TAL_TYPING_BUILDER_H_
