// Finding source files by their NonStop names, and splitting them into lines.

#ifndef PORTING_TAL_SOURCE_FILES_H_
#define PORTING_TAL_SOURCE_FILES_H_

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "porting/tal/source/location.h"
#include "porting/tal/source/options.h"

namespace talc {

// Owns the text that tokens and locations point into.
class Files {
 public:
  explicit Files(const Options& options) : options_(options) {}

  // Both throw std::runtime_error, with the cause, if the file cannot be read or is not text.
  SourceFile& load(const std::string& path);
  SourceFile& add(const std::string& path, std::string text);

  // The file that `?SOURCE name` in `from` means; null if there is none. Throws like `load`.
  SourceFile* find(std::string_view name, const SourceFile& from);

  [[nodiscard]] const std::deque<SourceFile>& all() const { return files_; }

 private:
  using Listing = std::multimap<std::string, std::string>;  // From upper case to the real name.

  std::string find_in(const std::string& folder, const std::string& name, const SourceFile& from);
  const Listing& listing(const std::string& folder);

  const Options& options_;
  std::deque<SourceFile> files_;
  std::map<std::string, SourceFile*> by_path_;
  std::map<std::string, Listing> listings_;
};

}  // namespace talc

#endif  // PORTING_TAL_SOURCE_FILES_H_
