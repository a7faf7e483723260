// A table for an operator to read: each column is as wide as its widest cell.

#ifndef PORTING_COMMANDS_TABLE_H_
#define PORTING_COMMANDS_TABLE_H_

#include <ostream>
#include <string>
#include <vector>

namespace commands {

// The first row is the headings. A column that holds only numbers stands to the right.
using Table = std::vector<std::vector<std::string>>;

void print_table(std::ostream& out, const Table& table);

}  // namespace commands

#endif  // PORTING_COMMANDS_TABLE_H_
