#include "porting/guardian/devices/volumes.h"

#include "porting/guardian/messaging/environment.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

std::string root_path() {
  if (const char* chosen = environment("GUARDIAN_ROOT")) return chosen;
  if (const char* data = environment("XDG_DATA_HOME")) return std::string(data) + "/guardian";
  const char* home = environment("HOME");
  return std::string(home != nullptr ? home : "") + "/.local/share/guardian";
}

}  // namespace

const std::string& root_folder() {
  static auto& root = *new PinnedPath;
  return root.of(root_path());
}

std::optional<DiskName> resolve_disk_name(std::string_view text) {
  std::optional<DiskName> name = parse_disk_name(text);
  if (!name || !name->volume.empty()) return name;
  const std::optional<FileName> defaults = default_subvolume();
  if (!defaults) return std::nullopt;
  name->volume = (*defaults)[FileName::kDevice];
  if (name->subvolume.empty()) name->subvolume = (*defaults)[FileName::kSubvolume];
  return name;
}

std::string full_text(const DiskName& name) {
  return std::string(kNodePrefix) + name.volume + '.' + name.subvolume + '.' + name.file;
}

std::string path_of(const DiskName& name) {
  std::string below = '/' + name.volume.substr(1) + '/' + name.subvolume + '/' + name.file;
  for (char& c : below) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return root_folder() + below;
}

}  // namespace guardian
