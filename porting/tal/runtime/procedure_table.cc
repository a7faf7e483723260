// Old TAL's procedure addresses, which are indexes into a table.

#include <tal/procedures.h>

#include <algorithm>
#include <vector>

namespace tal {

namespace {

// Never destroyed, and there before any unit sets its globals.
std::vector<Procedure>& table() {
  static auto* const procedures = new std::vector<Procedure>(1);
  return *procedures;
}

}  // namespace

Int procedure_index(Procedure procedure) {
  const auto index = std::ranges::find(table(), procedure) - table().begin();
  if (index == std::ssize(table())) table().push_back(procedure);
  return index;
}

Procedure indexed_procedure(Int index) {
  return index.pattern() < table().size() ? table()[index.pattern()] : nullptr;
}

}  // namespace tal
