// The emitter's parts, which call each other as the tree nests.

#ifndef PORTING_TAL_EMIT_EMITTER_H_
#define PORTING_TAL_EMIT_EMITTER_H_

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "porting/tal/emit/code.h"
#include "porting/tal/emit/names.h"
#include "porting/tal/emit/writer.h"
#include "porting/tal/source/diagnostics.h"
#include "porting/tal/tree/tree.h"

namespace talc {

class Emitter {
 public:
  Emitter(const Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {}

  Writer unit();

 private:
  // TAL's operands go from left to right, and C++'s in any order. Where that could show, each one
  // but the last is held in a constant first.
  class Sequence {
   public:
    Sequence(Emitter& emitter, const std::vector<const Expr*>& operands);

    // An operand that finds a place, and does not read it.
    static Expr locating(const Expr& place);

    // Each takes the code of an operand, in their order, and gives what to use in its place.
    Code value(const Expr& operand, Code code);
    Code pointer(const Expr& operand, Code code);
    // Holds it whatever the others do.
    Code hold(const Code& code, std::string_view declaration = "const auto");

    [[nodiscard]] bool is_needed(const Expr& operand) const { return held_.contains(&operand); }
    [[nodiscard]] Code finish(Code result) const;

   private:
    Emitter& emitter_;
    std::unordered_set<const Expr*> held_;
    std::string before_;
  };

  // A pointer, and the C++ type that it points to.
  struct Pointer {
    Code code;
    std::string target;
    bool is_stored = false;  // It only converts to one.

    [[nodiscard]] Code raw() const { return is_stored ? Code{code.postfix() + ".get()"} : code; }
    [[nodiscard]] Code to(const std::string& type) const;
  };

  // ---- unit.cc ----
  const std::string& global_name(const void* node, std::string_view spelling);
  const std::string& local_name(const void* node, std::string_view spelling);
  std::string claim_type_name(std::string_view spelling);
  const std::string& name_of(const Literal& literal);
  std::string literal_definition(const Literal& literal);
  void block(const Area& area, Writer& out);
  std::string equivalence(const Variable& variable);

  // ---- structures.cc ----
  static std::string native_type(const Type& type);
  std::string stored_type(const Type& type);
  std::string cell_type(const Shape& shape, bool is_stored);
  std::string bound(long value, const Expr* written);
  const std::string& structure(const Layout& layout);
  void define_structure(const Layout& layout, const std::string& name);
  std::string accessor(const Layout& layout, const Field& field, const std::string& name,
                       const std::string& type);
  int alignment_of(const Shape& shape);

  // ---- places.cc ----
  std::string cell(const Variable& variable);
  Code place(const Expr& expr);
  Code element(const Expr& expr);
  Pointer pointer_to(const Expr& expr);
  Pointer pointer_from(const Expr& address, Address kind, const std::string& target);
  Code address_value(const Code& pointer, Address kind) const;
  Code address_arithmetic(const Expr& expr);
  Code assignment(const Expr& expr, bool has_value);
  Code stored(const Expr& target, const Expr& value, Code code);

  // ---- constants.cc ----
  Code constant(const Expr& expr);
  static Code number(const Type& type, std::int64_t value, int radix);
  static bool shows_its_work(const Expr& expr);

  // ---- expressions.cc ----
  Code code(const Expr& expr);
  static Code exact(const Expr& expr, Code code);
  Code exact(const Expr& expr) { return exact(expr, code(expr)); }
  static Code operand(const Expr& expr, Code code);
  Code count(const Expr& expr);
  Code truth(const Expr& expr, bool wanted = true);
  static std::string on_overflow(const Expr& expr);
  Code binary(const Expr& expr);
  static Code operation(const Expr& expr, const Code& left, const Code& right);
  Code comparison(const Expr& expr);
  static Code test(const std::string& relation, const Code& condition_code);
  Code selection(const Expr& expr);
  Code bit_field(const Expr& expr);
  Code function(const Expr& expr);

  // ---- groups.cc ----
  Code extent(const Expr& piece);
  Code move(const Expr& expr);
  std::string constant_piece(const Expr& piece, bool upward);
  Code group_comparison(const Expr& expr);
  Code scan(const Expr& expr);
  Code store_next(const Expr& statement, const Expr* target, const Code& next);

  // ---- calls.cc ----
  std::string result_type(const Signature& signature);
  std::string formal_type(const Signature& signature, const Formal& formal);
  const std::string& name_of(const Routine& routine);
  Code call(const Expr& expr, bool has_value);
  std::vector<std::string> arguments(const Expr& expr, Sequence& sequence);
  Code argument(const Expr& actual, const Signature& signature, const Formal* formal,
                bool is_indirect, Sequence& sequence);
  Code call_result(const Expr& expr, Code raw, bool has_value);

  // ---- statements.cc ----
  void put(const Location& where, const std::string& text);
  void statement(const Stmt& stmt);
  void nested(const Stmt& stmt);
  Code effect(const Expr& expr);
  void if_statement(const Stmt& stmt);
  void case_statement(const Stmt& stmt);
  void loop(const Stmt& stmt);
  void return_statement(const Stmt& stmt);
  void leave(const Location& where);
  [[nodiscard]] std::string abandon() const;
  static bool ends_in_jump(const Stmt& stmt);

  // ---- routines.cc ----
  void procedure(const Routine& routine);
  void subprocedures(const Routine& routine);
  void definition(const Routine& routine);
  void open_function(const Routine& routine, const std::string& name, const std::string& parameters,
                     const Location& where);
  void close_function(const Routine& routine, const Location& where, bool is_callable);
  std::vector<std::string> parameters(const Routine& routine, bool with_types);
  void body(const Routine& routine);
  void take_formal(const Variable& formal);
  void locals(const Routine& routine);
  void declare_local(const Variable& variable, const Expr* initial);

  const Program& program_;
  Diagnostics& diagnostics_;

  // In the order in which they are printed.
  Writer literals_;
  Writer structures_;
  Writer externals_;
  Writer prototypes_;
  Writer out_;

  Names globals_;
  Names types_;  // Those of the globals that a field may not hide: structures and LITERALs.
  Names locals_;
  std::unordered_map<const void*, std::string> names_;  // By node.
  std::unordered_map<const Layout*, int> alignments_;   // In C++; 0 until it is defined.
  const Routine* routine_ = nullptr;
};

}  // namespace talc

#endif  // PORTING_TAL_EMIT_EMITTER_H_
