// The typed tree of a unit: what the parser builds, the analyses annotate, and the emitter prints.

#ifndef PORTING_TAL_TREE_TREE_H_
#define PORTING_TAL_TREE_TREE_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/source/location.h"
#include "porting/tal/source/options.h"
#include "porting/tal/tree/types.h"

namespace talc {

struct Routine;
struct Stmt;

// ---- Data ----

// Variables that lie together, in a block or in a routine's frame.
struct Area {
  std::string name;  // Of a block; empty if it is private.
  bool in_segment = false;
  Layout* layout = nullptr;
  std::vector<struct Variable*> variables = {};  // In the order of their declarations.
};

// The hidden names of the unblocked globals, and of the part of a block outside the data segment.
inline constexpr std::string_view kGlobalBlock = "#GLOBAL";
inline constexpr std::string_view kExtendedPart = "#EXT";

struct Variable {
  std::string_view name;
  Location where;
  Shape shape;
  Routine* owner = nullptr;  // Null if it lasts as long as the program.
  int formal = -1;           // Its position, if it is a parameter.
  bool is_register = false;  // Declared by USE.
  bool is_indirect = false;  // An array or structure that was declared with a dot.
  bool is_body = false;      // TAL: the storage behind such a one's hidden pointer.

  // An equivalence lies so many bytes into another variable; or, with none, into the data segment.
  bool is_equivalence = false;
  Variable* over = nullptr;
  long offset = 0;

  bool addressed = false;  // The program can see its bytes.
  const Area* area = nullptr;
  const Field* field = nullptr;
};

struct Literal {
  std::string_view name;
  Location where;
  const Expr* value = nullptr;
  bool is_global = false;
};

// ---- Expressions ----

enum class Op {
  kNumber,
  kLiteral,
  kText,  // A string constant, or the bytes of a constant list, `repeat` times.

  // Places.
  kVariable,     // For a pointer, the pointer itself.
  kMember,       // (structure)
  kDereference,  // (pointer)
  kElement,      // (array or any other place, index)
  kDisplaced,    // (place, bytes)
  kTemplate,     // Only to be measured.

  kAddress,    // (place)
  kPlaceOf,    // (address): the place that has it.
  kReference,  // (place), as an argument.
  kRetype,     // (value): the same bits.
  kBits,       // (value or place)
  kAssign,     // (target, value)
  kChoice,     // (condition, then, else)
  kSelection,  // (selector, value..., otherwise or null)
  kAnd,
  kOr,
  kNot,
  kCompare,        // (left, right)
  kCompareGroups,  // (left, piece, next or null)
  kTestCode,
  kCarry,
  kOverflow,
  kBinary,       // (left, right)
  kAddressStep,  // (address, count): pTAL's sum or difference.
  kAddressSpan,  // (address, address)
  kFunction,     // (argument...), by its name in the kit.
  kCall,         // (target or null, argument or null...)
  kOptional,     // (condition, argument); no condition for the length in a pair.
  kGiven,        // $PARAM
  kProcedure,    // A routine as a value.
  kMove,         // (destination, next or null, piece...), where a piece is a kText or a kPiece.
  kPiece,        // (source, count)
  kScan,         // (start, test, next or null)
  kZero,         // (variable)
};

// What a count after FOR counts.
struct Unit {
  long size = 1;
  long step = 1;
  bool whole_words = false;  // Bytes, rounded up.
};

// The indicators, as a set.
enum Indicator : unsigned { kCode = 1, kCarry = 2, kOverflow = 4 };

// What evaluating an expression may change, as a set.
enum Effect : unsigned { kOnMemory = 1, kOnLocals = 2 };

struct Expr {
  Op op = Op::kNumber;
  Location where;
  Type type;  // Of a place, as it is stored.
  std::vector<Expr*> operands;

  // Known at compile time. An INT or INT(32) is signed here, and a FIXED is its stored integer.
  bool is_constant = false;
  std::int64_t integer = 0;
  double real = 0;

  // The operator, the function's name, or a constant's bytes; for a number, a note on its origin.
  std::string text;
  const Shape* shape = nullptr;         // The declaration that a place comes from.
  Address addressing = Address::kNone;  // Of a place.
  Variable* variable = nullptr;
  const Field* field = nullptr;
  const Literal* literal = nullptr;
  Routine* routine = nullptr;
  const Signature* signature = nullptr;
  Unit unit;
  int left_bit = 0;
  int right_bit = 0;
  int repeat = 1;
  int radix = 10;
  Type item_type;  // Of the numbers in a list, if it has nothing else.

  bool traps = true;              // On overflow.
  bool adds_to_overflow = false;  // It may set $OVERFLOW, but does not clear it.
  unsigned may_set = 0;           // Indicators.
  unsigned must_set = 0;          // Those of them that a later test may read.
  unsigned effects = 0;
  int depth = 1;

  [[nodiscard]] Expr& operand(std::size_t index) const { return *operands[index]; }
};

inline bool is_place(const Expr& expr) { return expr.addressing != Address::kNone; }

// ---- Statements ----

struct Label {
  std::string_view name;
  Location where;
  Routine* owner = nullptr;
  bool declared = false;  // By LABEL.
  bool placed = false;
  bool used = false;
  int escape = 0;            // Its number, if a subprocedure jumps out to it.
  Routine* entry = nullptr;  // If it is an ENTRY.
  unsigned live = 0;         // Indicators that may be read from here on.
};

struct Range {
  std::int64_t first = 0;
  std::int64_t last = 0;
  const Expr* written = nullptr;  // If it is a single value.
};

// One way through an IF or a CASE.
struct Arm {
  Location where;
  Expr* condition = nullptr;        // Of an IF; null for its ELSE.
  std::vector<Range> choices = {};  // Of a CASE; empty for its OTHERWISE.
  Stmt* body = nullptr;
};

enum class StmtKind {
  kBlock,
  kEvaluate,
  kIf,
  kCase,
  kWhile,
  kDoUntil,
  kFor,
  kLabel,
  kGoto,
  kReturn
};

struct Stmt {
  StmtKind kind = StmtKind::kBlock;
  Location where;
  Location end;  // Of a block, or the UNTIL of a loop.
  std::vector<Stmt*> body;
  std::vector<Arm> arms;
  Expr* value = nullptr;  // What is evaluated, tested, selected on or returned.
  Expr* code = nullptr;   // The condition code that is returned.
  Expr* start = nullptr;  // Of a FOR.
  Expr* step = nullptr;
  Label* label = nullptr;
  const Variable* initializes = nullptr;
  bool traps_unmatched = false;
};

// ---- Routines ----

enum class Language { kTal, kC, kGuardian };

struct Formal {
  std::string_view name;
  Location where;
  Shape shape;  // A pointer, for a reference.
  bool begins_pair = false;
};

struct Signature {
  Type result;
  std::vector<Formal> formals;
  Language language = Language::kTal;
  bool is_variable = false;  // Or EXTENSIBLE.
  bool is_extensible = false;
  bool returns_code = false;
  bool is_unchecked = false;  // A PROC parameter, which says nothing of its own parameters.
};

struct Routine {
  std::string_view name;
  Location where;
  std::string public_name;
  const Signature* signature = nullptr;
  Routine* parent = nullptr;    // Of a subprocedure.
  Routine* entry_of = nullptr;  // The routine that an ENTRY enters.
  bool is_main = false;
  bool is_external = false;
  bool is_defined = false;
  bool is_finished = false;
  bool is_used = false;
  bool is_used_early = false;  // Before its END.
  bool traps_at_end = false;

  std::vector<Variable*> variables;  // Formals first.
  std::vector<const Literal*> literals;
  std::vector<Stmt*> initializers;
  std::vector<Routine*> subprocs;  // As declared, with their entry points.
  std::vector<Routine*> defined_subprocs;
  std::vector<Label*> entries;
  std::vector<Label*> escapes;  // The labels that its subprocedures jump to.
  Stmt* body = nullptr;

  Area* frame = nullptr;
  bool calls_setjmp = false;
  unsigned indicators = 0;  // Those that it tests or sets.
};

inline constexpr std::string_view kSetjmp = "GTHREAD_SETJMP_";

// ---- The unit ----

struct Program {
  Dialect dialect = Dialect::kPtal;
  const SourceFile* file = nullptr;

  // Each in the order of the source.
  std::vector<const Literal*> literals;
  std::vector<const Layout*> structures;
  std::vector<Area*> blocks;
  std::vector<Variable*> equivalences;
  std::vector<Stmt*> initializers;
  std::vector<Routine*> declared;
  std::vector<Routine*> defined;
  Routine* main = nullptr;

  // Owns the nodes.
  std::deque<Expr> all_exprs;
  std::deque<Stmt> all_stmts;
  std::deque<Variable> all_variables;
  std::deque<Literal> all_literals;
  std::deque<Layout> all_layouts;
  std::deque<Shape> all_shapes;
  std::deque<Area> all_areas;
  std::deque<Label> all_labels;
  std::deque<Signature> all_signatures;
  std::deque<Routine> all_routines;

  [[nodiscard]] bool is_old() const { return dialect == Dialect::kTal; }
};

// Calls `visit` on each whole expression in a statement.
template <class Visit>
void for_each_expr(const Stmt& stmt, const Visit& visit) {
  for (Expr* expr : {stmt.start, stmt.value, stmt.code, stmt.step}) {
    if (expr != nullptr) visit(*expr);
  }
  for (const Arm& arm : stmt.arms) {
    if (arm.condition != nullptr) visit(*arm.condition);
    for_each_expr(*arm.body, visit);
  }
  for (const Stmt* inner : stmt.body) for_each_expr(*inner, visit);
}

}  // namespace talc

#endif  // PORTING_TAL_TREE_TREE_H_
