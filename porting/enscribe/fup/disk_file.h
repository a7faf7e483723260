// Disk files as FUP uses them: a failure throws, with the file's name and the error's meaning.

#ifndef PORTING_ENSCRIBE_FUP_DISK_FILE_H_
#define PORTING_ENSCRIBE_FUP_DISK_FILE_H_

#include <string>
#include <vector>

#include "porting/commands/command.h"
#include "porting/enscribe/protocol/attributes.h"

namespace enscribe::fup {

using commands::Command;
using Failure = commands::Error;

// "error 11: ...".
std::string error_text(int error);

// Throws "cannot ACTION FILE: error ..." unless the error is 0.
void check(int error, const std::string& action, const std::string& file);

Description describe(const std::string& file);

// A Guardian name, a pattern or a DEFINE, in upper case.
std::string take_name(Command& command);

// A name, a pattern, or a list of them. The files that a pattern matches take its place.
std::vector<std::string> take_files(Command& command);

class OpenFile {
 public:
  enum Access : short { kRead = 1, kWrite = 2 };
  enum Exclusion : short { kShared = 0, kExclusive = 1, kProtected = 3 };

  OpenFile(const std::string& name, Access access, Exclusion exclusion);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  [[nodiscard]] short number() const { return number_; }

 private:
  short number_ = -1;
};

}  // namespace enscribe::fup

#endif  // PORTING_ENSCRIBE_FUP_DISK_FILE_H_
