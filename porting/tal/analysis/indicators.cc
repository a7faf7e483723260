// Liveness, worked backward: each function takes the indicators that may be read after a piece of
// code, and gives those that may be read before it.

#include <unordered_map>

#include "porting/tal/analysis/analysis.h"

namespace talc {

namespace {

class Liveness {
 public:
  explicit Liveness(Routine& routine) : routine_(routine) {}

  void run() {
    const Signature& signature = *routine_.signature;
    const bool hands_back =
        signature.returns_code && signature.result.kind == Kind::kNone && !routine_.is_main;
    at_exit_ = hands_back ? unsigned{kCode} : 0;
    routine_.indicators = at_exit_;
    do {
      changed_ = false;
      unsigned live = before(*routine_.body, at_exit_);
      for (const Label* entry : routine_.entries) live |= entry->live;
      before(routine_.initializers, live);
    } while (changed_);
  }

 private:
  unsigned widen(unsigned& known, unsigned live) {
    changed_ |= (live & ~known) != 0;
    return known |= live;
  }

  unsigned before(const std::vector<Stmt*>& statements, unsigned live) {
    for (auto stmt = statements.rbegin(); stmt != statements.rend(); ++stmt)
      live = before(**stmt, live);
    return live;
  }

  unsigned before(const Stmt& stmt, unsigned after) {
    switch (stmt.kind) {
      case StmtKind::kBlock:
        return before(stmt.body, after);
      case StmtKind::kEvaluate:
        return before(stmt.value, after);
      case StmtKind::kLabel:
        return widen(stmt.label->live, after);
      case StmtKind::kGoto:
        return stmt.label->owner == &routine_ ? stmt.label->live : 0;
      case StmtKind::kReturn:
        return before(stmt.value, before(stmt.code, stmt.code == nullptr ? at_exit_ : 0));
      case StmtKind::kIf: {
        unsigned live = after;
        for (auto arm = stmt.arms.rbegin(); arm != stmt.arms.rend(); ++arm) {
          const unsigned taken = before(*arm->body, after);
          live = arm->condition == nullptr ? taken : before(arm->condition, taken | live);
        }
        return live;
      }
      case StmtKind::kCase: {
        unsigned live = after;
        for (const Arm& arm : stmt.arms) live |= before(*arm.body, after);
        return before(stmt.value, live);
      }
      case StmtKind::kWhile:
      case StmtKind::kFor: {
        const unsigned body = before(stmt.body, before(stmt.step, loops_[&stmt]));
        return before(stmt.start, widen(loops_[&stmt], before(stmt.value, body | after)));
      }
      case StmtKind::kDoUntil: {
        const unsigned body = before(stmt.body, before(stmt.value, loops_[&stmt] | after));
        return widen(loops_[&stmt], body);
      }
    }
    return after;
  }

  // The code that a function hands back survives the store of its result.
  static unsigned sets(const Expr& expr) {
    if (expr.op != Op::kAssign) return expr.may_set;
    const Expr& value = expr.operand(1);
    return value.op == Op::kCall && value.signature->returns_code ? 0 : expr.may_set;
  }

  unsigned before(Expr* expr, unsigned after) {
    if (expr == nullptr) return after;
    expr->must_set |= sets(*expr) & after;
    const unsigned killed = sets(*expr) & (expr->adds_to_overflow ? ~unsigned{kOverflow} : ~0U);
    const unsigned read = expr->op == Op::kTestCode   ? kCode
                          : expr->op == Op::kCarry    ? kCarry
                          : expr->op == Op::kOverflow ? kOverflow
                                                      : 0U;
    routine_.indicators |= read | expr->must_set;
    after = (after & ~killed) | read;

    // After the first operand of these, any one of the others may be passed over.
    const Op op = expr->op;
    const bool branches = op == Op::kAnd || op == Op::kOr || op == Op::kChoice ||
                          op == Op::kSelection || op == Op::kOptional;
    unsigned live = after;
    for (std::size_t index = expr->operands.size(); index-- > 0;) {
      Expr* operand = expr->operands[index];
      live = branches && index > 0 ? live | before(operand, after) : before(operand, live);
      if (operand != nullptr) expr->effects |= operand->effects;
    }
    if (expr->must_set != 0) expr->effects |= kOnLocals;
    return live;
  }

  Routine& routine_;
  unsigned at_exit_ = 0;
  std::unordered_map<const Stmt*, unsigned> loops_;  // What is live at the head of each.
  bool changed_ = false;
};

}  // namespace

void trace_indicators(Program& program) {
  for (Routine* routine : program.defined) {
    Liveness(*routine).run();
    for (Routine* subproc : routine->defined_subprocs) Liveness(*subproc).run();
  }
}

}  // namespace talc
