#include "porting/commands/table.h"

#include <algorithm>

namespace commands {

void print_table(std::ostream& out, const Table& table) {
  struct Column {
    std::size_t width = 0;
    bool is_numeric = true;
  };
  std::vector<Column> columns;
  for (const auto& row : table) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, row[i].size());
      if (&row != &table.front() && row[i].find_first_not_of("-0123456789") != std::string::npos) {
        columns[i].is_numeric = false;
      }
    }
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(columns[i].width - row[i].size(), ' ');
      line += (columns[i].is_numeric ? padding + row[i] : row[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out << line << '\n';
  }
}

}  // namespace commands
