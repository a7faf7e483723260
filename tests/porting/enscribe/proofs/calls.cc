// Makes a call for each line of standard input, and prints its error number and any record.
//
//   begin   end   abort   open FILE   write RECORD   update RECORD   lockfile
//   key VALUE   altkey CC VALUE   position NUMBER   read   lock   close

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>

#include <iostream>
#include <string>

namespace {

short file = -1;
char record[4096];
int count = 0;

short call(const std::string& name, const std::string& text) {
  const int size = static_cast<int>(text.size());
  if (name == "begin") return BEGINTRANSACTION();
  if (name == "end") return ENDTRANSACTION();
  if (name == "abort") return ABORTTRANSACTION();
  if (name == "open") return FILE_OPEN_(text.data(), size, &file);
  if (name == "close") return FILE_CLOSE_(file);
  if (name == "write") return FILE_WRITE64_(file, text.data(), size);
  if (name == "update") return FILE_WRITEUPDATE64_(file, text.data(), size);
  if (name == "lockfile") return FILE_LOCKFILE64_(file);
  if (name == "key") return FILE_SETKEY_(file, text.data(), size);
  if (name == "altkey") return FILE_SETKEY_(file, &text[3], size - 3, text[0] << 8 | text[1], 1);
  if (name == "position") return FILE_SETPOSITION_(file, std::stoll(text));
  if (name == "read") return FILE_READ64_(file, record, sizeof(record), &count);
  if (name == "lock") return FILE_READLOCK64_(file, record, sizeof(record), &count);
  return -1;
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    const std::size_t blank = line.find(' ');
    count = 0;
    std::cout << call(line.substr(0, blank),
                      blank == std::string::npos ? "" : line.substr(blank + 1));
    std::cout << (count != 0 ? " " : "") << std::string(record, count) << '\n' << std::flush;
  }
}
