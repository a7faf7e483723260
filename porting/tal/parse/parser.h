// A recursive-descent parser. What a token means depends on the declarations, so it keeps the
// scopes and has each expression typed as it goes. The grammar rule stands above each function.

#ifndef PORTING_TAL_PARSE_PARSER_H_
#define PORTING_TAL_PARSE_PARSER_H_

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/parse/scopes.h"
#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/token_stream.h"
#include "porting/tal/tree/tree.h"
#include "porting/tal/typing/builder.h"

namespace talc {

class Parser {
 public:
  Parser(Reader& reader, Program& program, Diagnostics& diagnostics);

  void unit();

 private:
  enum class Indirection { kNone, kStandard, kExtended };

  // A declared name, with all that stands around it but its type.
  struct Declarator {
    Token name;
    Indirection indirection = Indirection::kNone;
    Shape shape;
  };

  struct Heading {
    Signature* signature = nullptr;
    bool is_main = false;
    std::optional<bool> traps;
    std::optional<Token> privilege;  // INTERRUPT, PRIV or CALLABLE.
    std::vector<Token> names;        // Of the formals.
  };

  // The routine whose body is being read.
  struct Body {
    Routine* routine = nullptr;
    std::vector<Label*> labels = {};
    Body* outer = nullptr;
  };

  // Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

  // ---- tokens.cc ----
  const Token& peek() { return tokens_.peek(); }
  const Token& peek_name();
  const Token& peek_statement();
  bool at(std::string_view word) { return peek().is(word); }
  bool at_word(std::string_view word);
  Token take();
  Token take_raw();
  bool accept(std::string_view word);
  Token expect(std::string_view word, std::string_view context = "");
  Token take_name(std::string_view what);
  [[noreturn]] void unexpected(std::string_view wanted);
  void use_switches();
  void skip_to_semicolon(int depth, bool declares);
  const Symbol& look_up(const Token& name);
  void declare(const Token& name, Symbol symbol, Scopes::Level* level = nullptr);
  void declare_broken(const Token& name);

  // Runs `parse`. If it fails, reports that and skips the rest of the statement or declaration.
  template <class Parse>
  bool attempt(bool declares, const Parse& parse) {
    const int depth = open_blocks_;
    try {
      parse();
      return true;
    } catch (const SourceError& error) {
      diagnostics_.error(error.where, error.message);
      if (declares && being_declared_) declare_broken(*being_declared_);
      being_declared_.reset();
      measuring_ = 0;
      bit_field_nesting_ = -1;
      skip_to_semicolon(depth, declares);
      return false;
    }
  }

  // ---- unit.cc ----
  void global_declaration();
  void block();
  Area& area_named(const std::string& name, std::string_view hint, bool in_segment);
  Area& current_block(bool extended_part);

  // ---- declarations.cc ----
  bool at_type();
  bool at_data();
  Type type();
  void data(std::optional<Type> known_type = {});
  void literals();
  void defines();
  Indirection indirection();
  const Layout* referral();
  void bounds(Declarator& declarator);
  void skip_refalign();
  Declarator declarator(const Type& type, bool is_volatile, std::string_view what);
  void make_pointer(Shape& shape, Indirection indirection) const;

  // ---- variables.cc ----
  void variable(const Type& type, bool is_volatile);
  void read_only_array(Declarator& declarator);
  Variable& new_variable(const Token& name, const Shape& shape);
  void give_home(Variable& variable);
  Variable& allocate(Declarator declarator);
  void equivalence(Declarator declarator);
  void initializer(Variable& variable);
  void fill(Variable& variable, Expr* bytes);
  void initialize(const Variable& variable, Expr* action);
  Expr* constant_list(const Expr& target, Expr* first, bool is_initializer);
  std::string list_item(const Expr& target, Expr* first, Type& item_type, int* repeat);

  // ---- structures.cc ----
  void structure();
  FieldAlign field_align(std::optional<FieldAlign> inherited);
  Layout& new_layout(const Token& name, FieldAlign mode);
  void layout(Layout& layout);
  void finish_layout(Layout& layout);
  void field(Layout& layout);
  void substructure(Layout& layout);
  void add_field(Layout& layout, const Declarator& declarator, Layout* substructure);
  int redefinition(const Layout& layout);
  void check_redefinitions(const Layout& layout);

  // ---- headings.cc ----
  Heading heading(const Type& result, bool is_subproc);
  bool attribute(Heading& heading);
  void specifications(Heading& heading);
  void specification(Heading& heading);
  void specify(Heading& heading, const Token& name, const Shape& shape);
  Declarator procptr(const Type& result, bool is_formal);

  // ---- procedures.cc ----
  void routine(const Type& result);
  Routine& declare_routine(const Token& name, const Signature& signature, Scopes::Level& level);
  void set_public_name(Routine& routine, const std::optional<Token>& written);
  void define(Routine& routine, const Token& name);
  void body(Routine& routine, const Heading& heading);
  void local_declaration();
  void entry();
  void check_labels();
  void check_forwards(const std::vector<Routine*>& routines);
  void skip_routine();

  // ---- statements.cc ----
  Stmt* new_stmt(StmtKind kind, const Location& where);
  Stmt* evaluation(Expr* expr);
  void statements(Stmt& block, bool in_case);
  Stmt* statement();
  Stmt* action();
  Stmt* compound();
  void trap_attribute();
  Stmt* simple_statement();
  Expr* move(Expr* destination);
  Expr* move_source(const Expr& destination);
  UnitWord unit_word();
  Expr* next();
  Stmt* scan();
  Stmt* assertion();
  Stmt* use_or_drop();

  // ---- control.cc ----
  Stmt* if_statement();
  Stmt* case_statement();
  bool at_choice();
  std::vector<Range> choices(const Type& selector, std::map<std::int64_t, std::int64_t>& taken);
  Stmt* while_statement();
  Stmt* do_statement();
  Stmt* for_statement();
  Stmt* return_statement();
  Label& new_label(const Token& name);
  Stmt* label();
  Stmt* goto_statement();

  // ---- expressions.cc ----
  Expr* expression();
  Expr* case_expression();
  Expr* either();
  Expr* both();
  Expr* negation();
  bool at_relation();
  Expr* relation();
  Expr* comparison(Expr* left);
  bool at_repetition();
  Expr* sum();
  Expr* term();
  Expr* shift();
  Expr* extract();
  Expr* bit_field(Expr* operand);
  Expr* primary();

  // ---- references.cc ----
  Expr* named(bool after_at);
  Expr* reference(Expr* cell);
  Expr* index();
  const Field* take_field(const Expr& place);
  Expr* address();
  Expr* target();
  Expr* call(Routine* routine, Expr* through, const Token& name);
  Actual actual(const Formal* formal);
  Expr* builtin();

  Program& program_;
  Diagnostics& diagnostics_;
  Scopes scopes_;
  TokenStream tokens_;
  Builder build_;
  std::deque<Define> defines_;

  Location previous_end_;
  int open_blocks_ = 0;  // BEGINs without their END.
  int nesting_ = 0;
  int bit_field_nesting_ = -1;  // The level at which `>>` begins with the end of a bit field.
  int measuring_ = 0;           // Inside $LEN and its kin.
  std::optional<Token> being_declared_;
  std::optional<bool> traps_;  // As the procedure or an enclosing block says.

  std::map<std::string, Area*> areas_;
  std::optional<std::string> block_;  // The one that is open.
  std::map<std::string, const Routine*> public_names_;
  Body* body_ = nullptr;
};

}  // namespace talc

#endif  // PORTING_TAL_PARSE_PARSER_H_
