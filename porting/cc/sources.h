// The first step: makes a source file and its headers fit for the system's preprocessor.
//
// A file that needs a change is copied, as is each file that leads to it. A copy says by #line
// where it came from, and every line keeps its number.

#ifndef PORTING_CC_SOURCES_H_
#define PORTING_CC_SOURCES_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "porting/cc/include_path.h"

namespace cc {

struct Rewritten {
  std::filesystem::path main;  // The source itself, if nothing had to change.
  // What each copy stands for. One that stands for no file has an empty name.
  std::map<std::string, std::string> originals;
  bool may_need_second_step = false;
};

// The source's messages will call it `name`. Copies go in `folder`, the source's own under its
// present file name. A fault in an #include becomes an #error, since the line may be skipped.
Rewritten rewrite_sources(const std::filesystem::path& source, const std::string& name,
                          const std::vector<IncludeFolder>& include_path,
                          const std::filesystem::path& folder);

}  // namespace cc

#endif  // PORTING_CC_SOURCES_H_
