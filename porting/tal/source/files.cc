#include "porting/tal/source/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/limits.h"
#include "porting/tal/source/text.h"

namespace talc {

namespace {

namespace fs = std::filesystem;

// Stops early, once there is more than `most`.
std::string read(const std::string& path, long most) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (in && std::ssize(text) <= most) {
    in.read(chunk.data(), chunk.size());
    text.append(chunk.data(), in.gcount());
  }
  if (!in && !in.eof())
    throw std::runtime_error(join("cannot read ", path, ": ", std::strerror(errno)));
  return text;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && std::ssize(lines) <= limits::kLines) {
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; });
    lines.emplace_back(text.begin(), end);
    text.remove_prefix(lines.back().size());
    // Two transfers in text mode make CR CR LF.
    const std::size_t mark = text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : 1;
    text.remove_prefix(std::min(mark, text.size()));
  }
  return lines;
}

// The program that was built from `lib.tal` may well lie beside it, as `lib`.
bool could_be_source(const fs::path& path, const SourceFile& from) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !fs::equivalent(path, from.path, ignored) &&
         !read(path, 0).starts_with("\177ELF");
}

}  // namespace

SourceFile& Files::load(const std::string& path) {
  const auto known = by_path_.find(path);
  return known != by_path_.end() ? *known->second : add(path, read(path, limits::kFileBytes));
}

SourceFile& Files::add(const std::string& path, std::string text) {
  if (std::ssize(text) > limits::kFileBytes) {
    throw std::runtime_error(
        join(path, " is larger than the limit of ", limits::kFileBytes >> 20, " MiB"));
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw std::runtime_error(path + " is in UTF-16; save it as ASCII, Latin-1 or UTF-8");
  }
  text.erase(text.find_last_not_of('\0') + 1);  // A transfer may pad the last block.
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(path +
                             " is not text: it holds zero bytes. Transfer an EDIT file as text, "
                             "and save it as ASCII, Latin-1 or UTF-8");
  }
  SourceFile& file = files_.emplace_back();
  file.path = path;
  file.text = std::move(text);
  file.lines = split_lines(file.text);
  by_path_[path] = &file;
  return file;
}

const Files::Listing& Files::listing(const std::string& folder) {
  const auto [entry, is_new] = listings_.try_emplace(folder);
  if (is_new) {
    std::error_code ignored;
    for (const auto& file : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
      const std::string name = file.path().filename();
      entry->second.emplace(upper(name), name);
    }
  }
  return entry->second;
}

std::string Files::find_in(const std::string& folder, const std::string& name,
                           const SourceFile& from) {
  const fs::path written = fs::path(folder) / name;
  for (const std::string& wanted :
       {written.filename().string(), written.filename().string() + ".tal"}) {
    std::vector<fs::path> matches;
    const auto [first, last] = listing(written.parent_path()).equal_range(upper(wanted));
    for (auto entry = first; entry != last; ++entry) {
      const fs::path path = written.parent_path() / entry->second;
      if (!could_be_source(path, from)) continue;
      if (entry->second == wanted) return path;
      matches.push_back(path);
    }
    if (matches.size() > 1) {
      std::ranges::sort(matches);
      throw std::runtime_error(join("both ", matches[0].string(), " and ", matches[1].string(),
                                    " match the name ", name));
    }
    if (!matches.empty()) return matches[0];
  }
  return "";
}

SourceFile* Files::find(std::string_view name, const SourceFile& from) {
  if (name.starts_with('=')) name.remove_prefix(1);
  std::string last_part(name.substr(name.rfind('.') + 1));
  if (is_among(upper(last_part), " EXTDECS EXTDECS1 ")) last_part = "EXTDECS0";

  const auto search = [&](const std::vector<std::string>& folders, bool is_system) -> SourceFile* {
    for (const std::string& folder : folders) {
      // The whole name first, which may be a Linux one such as lib/util.tal.
      for (const std::string& part : {std::string(name), last_part}) {
        const std::string path = find_in(folder, part, from);
        if (path.empty()) continue;
        SourceFile& file = load(path);
        file.is_system = is_system;
        return &file;
      }
    }
    return nullptr;
  };

  // A copy of NonStop's own file may have come along with the program, and would not link here.
  if (upper(name).find("$SYSTEM.") != std::string::npos || upper(last_part) == "EXTDECS0") {
    if (SourceFile* file = search(options_.system_folders, true)) return file;
  }
  if (SourceFile* file = search({fs::path(from.path).parent_path()}, from.is_system)) return file;
  if (SourceFile* file = search(options_.search_path, false)) return file;
  if (SourceFile* file = search(options_.system_folders, true)) return file;
  const std::string own_name = upper(fs::path(from.path).filename().string());
  if (own_name == upper(last_part) || own_name == upper(last_part) + ".TAL")
    return &load(from.path);
  return nullptr;
}

}  // namespace talc
