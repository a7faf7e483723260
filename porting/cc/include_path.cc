#include "porting/cc/include_path.h"

#include <cstdlib>
#include <stdexcept>

#include "porting/cc/tokens.h"

namespace cc {

namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// A Guardian file's name has at most 8 characters and no dot: strings.h is STRINGSH.
std::string without_dot(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || name.size() - dot > 8) return name;
  const std::string suffix = name.substr(dot + 1);
  return name.substr(0, std::min(dot, 8 - suffix.size())) + suffix;
}

// Two names with dots must agree in full, or a missing message2.h would become message1.h.
bool is_same_on_guardian(const std::string& one, const std::string& other) {
  const auto is_undotted = [](const std::string& bare, std::string dotted) {
    if (bare == without_dot(dotted)) return true;
    return std::erase(dotted, '.') == 1 && bare == dotted;
  };
  return one == other || is_undotted(one, other) || is_undotted(other, one);
}

// The file system's spelling of a relative path.
std::optional<std::string> respelled(const fs::path& folder, const fs::path& name) {
  fs::path found;
  for (auto part = name.begin(); part != name.end(); ++part) {
    const bool is_last = std::next(part) == name.end();
    std::error_code error;
    if (!is_last && fs::is_directory(folder / found / *part, error)) {
      found /= *part;
      continue;
    }
    const std::string wanted = lower_case(part->string());
    std::vector<std::string> matches;
    for (const fs::path& entry : fs::directory_iterator(folder / found / ".", error)) {
      if (is_same_on_guardian(lower_case(entry.filename().string()), wanted) &&
          is_file(entry) == is_last) {
        matches.push_back(entry.filename());
      }
    }
    if (matches.empty()) return std::nullopt;
    std::ranges::sort(matches);
    if (matches.size() > 1) {
      throw std::runtime_error(name.string() + " could be " + matches[0] + " or " + matches[1]);
    }
    found /= matches[0];
  }
  return found;
}

// [\NODE.][$VOLUME.]SUBVOLUME.FILE, as a path with no node; empty for any other name.
fs::path guardian_path(std::string name) {
  if (name.starts_with('\\')) name.erase(0, name.find('.') + 1);
  if (name.find('/') != std::string::npos || name.find('.') == std::string::npos ||
      is_one_of(lower_case(fs::path(name).extension().string()), {".h", ".c", ".hpp", "."})) {
    return {};
  }
  if (name.starts_with('$')) name.erase(0, 1);
  std::ranges::replace(name, '.', '/');
  return fs::path(lower_case(name)).relative_path();
}

}  // namespace

std::optional<Header> find_header(const std::string& name,
                                  const std::optional<IncludeFolder>& beside,
                                  const std::vector<IncludeFolder>& include_path) {
  if (name.starts_with('/')) {
    return is_file(name) ? std::optional(Header{{}, name, true}) : std::nullopt;
  }
  std::vector<Header> places;
  if (beside) places.push_back({*beside, name, false});
  for (const IncludeFolder& folder : include_path) {
    if (beside || !folder.is_for_quotes_only) places.push_back({folder, name, true});
  }
  for (const Header& place : places) {
    if (is_file(place.path())) return place;
  }

  std::vector<fs::path> spellings = {name};
  if (const fs::path full = guardian_path(name); !full.empty()) {
    const char* root = std::getenv("GUARDIAN_ROOT");
    if (root != nullptr && is_file(root / full)) return Header{{root}, full, false};
    spellings.insert(spellings.end(),
                     {full, full.parent_path().filename() / full.filename(), full.filename()});
  }
  for (const fs::path& spelling : spellings) {
    for (const Header& place : places) {
      if (const auto found = respelled(place.folder.path, spelling)) {
        return Header{place.folder, *found, place.is_on_path};
      }
    }
  }
  return std::nullopt;
}

}  // namespace cc
