#include "porting/guardian/devices/volumes.h"

#include "porting/guardian/messaging/environment.h"

namespace guardian {

namespace {

std::string root_path() {
  if (const char* chosen = environment("GUARDIAN_ROOT")) return chosen;
  if (const char* data = environment("XDG_DATA_HOME")) return std::string(data) + "/guardian";
  const char* home = environment("HOME");
  return std::string(home != nullptr ? home : "") + "/.local/share/guardian";
}

}  // namespace

std::optional<DiskName> resolve_disk_name(std::string_view text) {
  std::optional<DiskName> name = parse_disk_name(text);
  if (!name || !name->volume.empty()) return name;
  const char* chosen = environment("GUARDIAN_VOLUME");
  const std::optional<DiskName> defaults =
      parse_disk_name(std::string(chosen != nullptr ? chosen : "$DATA.WORK") + ".F");
  if (!defaults || defaults->volume.empty()) return std::nullopt;
  name->volume = defaults->volume;
  if (name->subvolume.empty()) name->subvolume = defaults->subvolume;
  return name;
}

std::string full_text(const DiskName& name) {
  return std::string(kNodePrefix) + name.volume + '.' + name.subvolume + '.' + name.file;
}

std::string path_of(const DiskName& name) {
  static auto& root = *new PinnedPath;
  std::string below = '/' + name.volume.substr(1) + '/' + name.subvolume + '/' + name.file;
  for (char& c : below) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return root.of(root_path()) + below;
}

}  // namespace guardian
