// The order of the output, and a unit's global declarations.

#include <filesystem>
#include <functional>

#include "porting/tal/emit/emit.h"
#include "porting/tal/emit/emitter.h"
#include "porting/tal/source/text.h"

namespace talc {

std::string emit(const Program& program, const Options& options, Diagnostics& diagnostics) {
  return Emitter(program, diagnostics).unit().print(options.line_directives);
}

const std::string& Emitter::global_name(const void* node, std::string_view spelling) {
  std::string& name = names_[node];
  if (name.empty()) name = globals_.claim(spelling, &locals_);
  return name;
}

const std::string& Emitter::local_name(const void* node, std::string_view spelling) {
  std::string& name = names_[node];
  if (name.empty()) name = locals_.claim(spelling, &globals_);
  return name;
}

std::string Emitter::claim_type_name(std::string_view spelling) {
  return types_.claim(globals_.claim(spelling, &locals_));
}

// A global one is printed when it is first used, so that a large shared file costs nothing.
const std::string& Emitter::name_of(const Literal& literal) {
  if (!literal.is_global) return local_name(&literal, literal.name);
  std::string& name = names_[&literal];
  if (name.empty()) {
    name = claim_type_name(literal.name);
    const std::string definition = literal_definition(literal);
    literals_.declaration(literal.where, definition);
  }
  return name;
}

std::string Emitter::literal_definition(const Literal& literal) {
  const Expr& value = *literal.value;
  const bool is_own = outside_defines(literal.where).file == program_.file;
  return join("constexpr ", native_type(value.type), ' ', name_of(literal), " = ",
              (is_own ? code(value) : constant(value)).argument(), ';');
}

void Emitter::block(const Area& area, Writer& out) {
  const std::string& type = structure(*area.layout);
  const std::string& name = names_.at(&area);
  const std::string shared = area.name.empty() ? "nullptr" : string_literal(area.name);
  if (area.in_segment && area.name == kGlobalBlock) {
    out.line(join("[[gnu::init_priority(200)]] static FirstBlock<", type, "> ",
                  global_name(&area.variables, "first_block"), ';'));
    out.line(join("static ", type, "& ", name, " = *as<", type, ">(data_segment);"));
  } else if (area.in_segment) {
    out.line(join("static ", type, "& ", name, " = segment_block<", type, ">(", shared, ");"));
  } else if (area.name.empty()) {
    out.line(join("alignas(8) static ", type, ' ', name, ';'));
  } else {
    std::string symbol = area.name;
    std::ranges::replace(symbol, '#', '$');
    std::ranges::replace(symbol, '^', '.');
    out.line(join("alignas(8) [[gnu::weak]] ", type, ' ', name, " TAL_NAME(",
                  string_literal("tal.block." + symbol), ");"));
  }
  // Old TAL's unblocked globals are in the segment, apart from those of any pTAL unit.
  if (area.name.empty()) return;
  const bool is_apart = area.in_segment && area.name == kGlobalBlock;
  out.line(join("TAL_BLOCK_LENGTH(", string_literal(is_apart ? area.name + " of TAL" : area.name),
                ", \"", area.layout->size, area.in_segment ? " in the segment" : "", "\");"));
}

std::string Emitter::equivalence(const Variable& variable) {
  const Variable* old = variable.over;
  std::string whole = old == nullptr ? "data_segment" : cell(*old);
  long offset = variable.offset;
  if (old != nullptr && old->shape.type.kind == Kind::kUnsigned) {
    whole = whole.substr(0, whole.find('.'));
    offset += old->field->offset;
  }
  return join("auto& ", cell(variable), " = ",
              applied(join("overlay<", cell_type(variable.shape, true), '>'), whole,
                      offset == 0 ? "" : join(offset))
                  .text,
              ';');
}

Writer Emitter::unit() {
  for (const Area* area : program_.blocks) global_name(area, area->layout->name);
  for (const Literal* literal : program_.literals) {
    if (outside_defines(literal->where).file == program_.file) name_of(*literal);
  }
  for (const Layout* layout : program_.structures) {
    if (!layout->where.file->is_system) structure(*layout);
  }
  Writer blocks;
  for (const Area* area : program_.blocks) block(*area, blocks);
  for (const Variable* variable : program_.equivalences)
    blocks.declaration(variable->where, "static " + equivalence(*variable));

  if (!program_.initializers.empty()) {
    const std::string name = globals_.claim("initialize_globals");
    put(program_.initializers.front()->where, join("static bool ", name, "() {"));
    out_.indent(1);
    for (const Stmt* stmt : program_.initializers) statement(*stmt);
    out_.line("return true;");
    out_.indent(-1);
    out_.line("}");
    out_.line(join("[[maybe_unused]] static const bool ", globals_.claim("globals_are_set"), " = ",
                   name, "();"));
  }
  for (const Routine* routine : program_.defined) procedure(*routine);

  // Another unit may give the same names to other layouts.
  const std::filesystem::path path = program_.file->path;
  const std::string space =
      join(Names().claim(path.stem().string() + "_unit"), '_',
           std::hash<std::string>()(structures_.print(false) + prototypes_.print(false)) %
               1'000'000'000);
  Writer all;
  all.line(
      join("// Translated from ", string_literal(path.filename().string()), " by nonstop-tal."));
  for (const std::string& line :
       {std::string("#include <tal/compiled.h>"), join("namespace ", space, " {"),
        std::string("using namespace tal;")}) {
    all.gap();
    all.line(line);
  }
  for (Writer* part : {&literals_, &structures_, &blocks, &externals_, &prototypes_, &out_}) {
    all.gap();
    all.append(std::move(*part));
  }
  all.gap();
  all.line("}  // namespace " + space);
  if (const Routine* main = program_.main) {
    all.gap();
    all.line("// Weak, so that a main in C, or an earlier unit's MAIN, comes first.");
    all.code(main->where, join("[[gnu::weak]] int main() { return tal::run_program(tal::procedure(",
                               space, "::", names_.at(main), ")); }"));
  }
  return all;
}

}  // namespace talc
