#include "porting/enscribe/fup/disk_file.h"

#include <cextdecs.h>
#include <guardian.h>

#include "porting/enscribe/client/catalog.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe::fup {

std::string error_text(int error) {
  const char* meaning = error == kNotFound ? "No such file" : Guardian_Error_Text(error);
  return "error " + std::to_string(error) + ": " + meaning;
}

void check(int error, const std::string& action, const std::string& file) {
  if (error != 0) throw Failure("cannot " + action + ' ' + file + ": " + error_text(error));
}

Description describe(const std::string& file) {
  Description description;
  check(describe_file(file, description), "find", file);
  return description;
}

std::string take_name(Command& command) {
  const std::string text = command.text("a file name");
  if (!guardian::parse_file_name(text, {.may_be_pattern = true})) {
    throw Failure(commands::quote(text) + " is not a Guardian file name");
  }
  return guardian::ascii::upshifted(text);
}

std::vector<std::string> take_files(Command& command) {
  std::vector<std::string> files;
  command.one_or_list([&] {
    const std::string name = take_name(command);
    std::vector<std::string> found;
    if (name.find_first_of("*?") == std::string::npos) {
      found.push_back(name);
    } else {
      check(list_files(name, found), "search for", name);
    }
    files.insert(files.end(), found.begin(), found.end());
  });
  return files;
}

OpenFile::OpenFile(const std::string& name, Access access, Exclusion exclusion) {
  const short error = FILE_OPEN_(name.data(), name.size(), &number_, static_cast<short>(access),
                                 static_cast<short>(exclusion));
  // Records can still be rescued from a file that has lost a key file.
  if (error != kKeyFileNotOpened) check(error, "open", name);
}

OpenFile::~OpenFile() { FILE_CLOSE_(number_); }

}  // namespace enscribe::fup
