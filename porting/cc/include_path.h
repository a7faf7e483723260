// Finds the file that an #include means, by Linux's rules and then by Guardian's.

#ifndef PORTING_CC_INCLUDE_PATH_H_
#define PORTING_CC_INCLUDE_PATH_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cc {

struct IncludeFolder {
  std::filesystem::path path;
  bool is_for_quotes_only = false;
  bool is_the_programs = true;  // Its files may be in NonStop's dialect.
  bool is_system = false;       // The compiler gives no warnings in it.
};

struct Header {
  IncludeFolder folder;
  std::string name;         // Within the folder, as the file system spells it.
  bool is_on_path = false;  // The compiler would find `name` whichever file included it.

  [[nodiscard]] std::filesystem::path path() const { return folder.path / name; }
};

// `beside` is the including file's folder, for a name in quotes. Throws if two files in one folder
// have the same claim to the name.
std::optional<Header> find_header(const std::string& name,
                                  const std::optional<IncludeFolder>& beside,
                                  const std::vector<IncludeFolder>& include_path);

}  // namespace cc

#endif  // PORTING_CC_INCLUDE_PATH_H_
