#include "porting/enscribe/client/names.h"

#include <fnmatch.h>
#include <unistd.h>

#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/utilities/file_name.h"

namespace enscribe {

using guardian::FileName;

Error undefined(std::string_view name, std::string& text) {
  if (!name.starts_with('=')) return text = name, kOk;
  if (!guardian::parse_file_name(name)) return kBadName;
  const std::optional<std::string> file = guardian::find_define(name);
  return file ? (text = *file, kOk) : kNoSuchDefine;
}

Error full_name(std::string_view name, std::string& full) {
  std::string text;
  if (const Error error = undefined(name, text)) return error;
  if (const std::optional<guardian::DiskName> disk = guardian::resolve_disk_name(text)) {
    full = guardian::full_text(*disk).substr(guardian::kNodePrefix.size());
    return kOk;
  }
  const std::optional<FileName> parsed = guardian::parse_file_name(text);
  const std::string number = parsed ? (*parsed)[FileName::kSubvolume] : "";
  if (!number.starts_with('#') || !guardian::ascii::is_digit(number[1])) return kBadName;
  full = guardian::ascii::upshifted(parsed->text(FileName::kDevice));
  return kOk;
}

std::optional<std::string> linux_file(const std::string& full) {
  const std::optional<guardian::DiskName> name = guardian::parse_disk_name(full);
  if (!name) return std::nullopt;
  std::string path = guardian::path_of(*name);
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return path;
}

std::string with_node(std::string_view full) {
  return std::string(guardian::kNodePrefix).append(full);
}

bool matches(const std::string& pattern, const std::string& part) {
  return fnmatch(pattern.c_str(), part.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace enscribe
