#include <algorithm>
#include <iterator>

#include "porting/tal/analysis/analysis.h"
#include "porting/tal/tree/layout.h"

namespace talc {

namespace {

constexpr long kMarkerBytes = 6;  // On TNS, between a routine's parameters and its locals.
constexpr long kLowerHalfBytes = 65536;

class Storage {
 public:
  Storage(Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics) {}

  void run() {
    for (Routine* routine : program_.defined) {
      survey(*routine);
      for (Routine* subproc : routine->defined_subprocs) survey(*subproc);
      for (Routine* subproc : routine->defined_subprocs) make_frame(*subproc);
      make_frame(*routine);
    }
    for (Area* block : program_.blocks) fill(*block);
  }

 private:
  void survey(Routine& routine) {
    for (Variable* variable : routine.variables) {
      const Shape& shape = variable->shape;
      const bool is_whole =
          !shape.is_pointer() && (shape.is_array || shape.type.kind == Kind::kStruct);
      const bool is_string_value =
          variable->formal >= 0 && !shape.is_pointer() && shape.type.kind == Kind::kString;
      variable->addressed |= is_whole || is_string_value || shape.is_volatile;
      if (variable->over != nullptr) variable->over->addressed = true;
    }
    const auto visit = [&](const Expr& expr) { survey(expr, routine); };
    for (const Stmt* stmt : routine.initializers) for_each_expr(*stmt, visit);
    for_each_expr(*routine.body, visit);
    find_escapes(*routine.body, routine);
  }

  void survey(const Expr& expr, Routine& routine) {
    switch (expr.op) {
      case Op::kMember:
      case Op::kElement:
      case Op::kDisplaced:
      case Op::kAddress:
      case Op::kReference:
      case Op::kCompareGroups:
      case Op::kMove:
      case Op::kPiece:
      case Op::kScan:
      case Op::kZero:
        if (Variable* variable =
                expr.operand(0).op == Op::kVariable ? expr.operand(0).variable : nullptr) {
          variable->addressed = true;
          if (variable->is_register)
            diagnostics_.error(expr.operand(0).where,
                               join(variable->name, " is an index register, which has no address"));
        }
        break;
      case Op::kCall:
        if (expr.routine != nullptr && expr.routine->public_name == kSetjmp) {
          routine.calls_setjmp = true;
          if (routine.parent != nullptr) routine.parent->calls_setjmp = true;
        }
        break;
      default:
        break;
    }
    for (const Expr* operand : expr.operands) {
      if (operand != nullptr) survey(*operand, routine);
    }
  }

  static void find_escapes(const Stmt& stmt, const Routine& routine) {
    Label* label = stmt.label;
    if (stmt.kind == StmtKind::kGoto && label->owner != &routine && label->escape == 0) {
      label->owner->escapes.push_back(label);
      label->escape = static_cast<int>(label->owner->escapes.size());
    }
    for (const Arm& arm : stmt.arms) find_escapes(*arm.body, routine);
    for (const Stmt* inner : stmt.body) find_escapes(*inner, routine);
  }

  // Whether TNS would have kept it in the primary area of a frame.
  static bool is_primary(const Variable& variable) {
    const bool is_extended_data = variable.shape.extended && !variable.shape.is_pointer();
    return !variable.is_equivalence && !variable.is_register && !variable.is_body &&
           !is_extended_data && variable.shape.type.kind != Kind::kProcedure;
  }

  // An old program may index from one local into the next, so if one has an address, all do. The
  // same holds for the parameters. UNSIGNED variables need a frame only to be packed.
  void make_frame(Routine& routine) {
    const auto any_addressed = [&](bool formals) {
      return program_.is_old() &&
             std::ranges::any_of(routine.variables, [&](const Variable* variable) {
               return is_primary(*variable) && variable->addressed &&
                      (variable->formal >= 0) == formals;
             });
    };
    const bool all_formals = any_addressed(true);
    const bool all_locals = any_addressed(false);
    std::vector<Variable*> members;
    for (Variable* variable : routine.variables) {
      const bool with_others =
          is_primary(*variable) && (variable->formal >= 0 ? all_formals : all_locals);
      if (with_others || variable->shape.type.kind == Kind::kUnsigned ||
          (variable->is_body && !variable->shape.extended)) {
        members.push_back(variable);
      }
    }
    if (members.empty()) return;
    Layout& layout = program_.all_layouts.emplace_back();
    layout.name = join(routine.name, "_frame");
    layout.where = routine.where;
    routine.frame =
        &program_.all_areas.emplace_back(Area{"", program_.is_old(), &layout, std::move(members)});
    fill(*routine.frame);
    for (const Variable* variable : routine.variables) check_marker(*variable, *routine.frame);
  }

  void check_marker(const Variable& variable, const Area& frame) {
    const Variable* old = variable.over;
    if (!frame.in_segment || old == nullptr || old->area != &frame || old->shape.is_array ||
        variable.offset == 0)
      return;
    const Field* last_formal = nullptr;
    for (const Variable* member : frame.variables)
      last_formal = member->formal >= 0 ? member->field : last_formal;
    const long start = old->field->offset + variable.offset;
    const long marker = last_formal == nullptr
                            ? -kMarkerBytes
                            : last_formal->offset + (last_formal->shape.size() + 1) / 2 * 2;
    if (old->formal >= 0 ? start < 0 || start >= marker : start < marker + kMarkerBytes) {
      diagnostics_.error(
          variable.where,
          "an equivalence that reaches the stack marker, or past it, is not supported");
    }
  }

  // The primary area in the order of declaration, and then the bodies of indirect variables.
  void fill(Area& area) {
    Layout& layout = *area.layout;
    layout.is_area = true;
    layout.mode = program_.is_old() ? FieldAlign::kShared2 : FieldAlign::kAuto;
    std::vector<Variable*> bodies;
    std::ranges::copy_if(area.variables, std::back_inserter(bodies), &Variable::is_body);
    std::erase_if(area.variables, [](const Variable* variable) { return variable->is_body; });
    area.variables.insert(area.variables.end(), bodies.begin(), bodies.end());
    bool after_formal = false;
    for (Variable* variable : area.variables) {
      if (after_formal && variable->formal < 0 && area.in_segment)
        layout.fields.emplace_back().filler_bytes = kMarkerBytes;
      after_formal = variable->formal >= 0;
      variable->addressed = true;
      variable->area = &area;
      variable->field = &layout.fields.emplace_back(Field{.name = variable->name,
                                                          .where = variable->where,
                                                          .shape = variable->shape,
                                                          .is_body = variable->is_body});
    }
    try {
      lay_out(layout, program_.all_layouts);
    } catch (const SourceError& error) {
      return diagnostics_.error(error.where, error.message);
    }
    const auto beyond = std::ranges::find_if(layout.fields, [](const Field& field) {
      return field.offset + field.shape.size() > kLowerHalfBytes;
    });
    if (area.in_segment && beyond != layout.fields.end()) {
      diagnostics_.error(
          beyond->where,
          join(beyond->name,
               " does not fit the 32,768 words that TAL has for data; declare large arrays .EXT"));
    }
  }

  Program& program_;
  Diagnostics& diagnostics_;
};

}  // namespace

void place_variables(Program& program, Diagnostics& diagnostics) {
  Storage(program, diagnostics).run();
}

}  // namespace talc
