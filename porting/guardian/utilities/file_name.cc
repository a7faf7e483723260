#include "porting/guardian/utilities/file_name.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace guardian {

using namespace ascii;

namespace {

constexpr std::size_t kField = 8;
constexpr std::size_t kMaxDefineLength = 24;
constexpr int kUnknownNode = 255;

bool is_wild(char c) { return c == '*' || c == '?'; }
bool has_wild(std::string_view part) { return std::ranges::any_of(part, is_wild); }
bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

// A pattern's part may be twice as long as a name's.
bool is_identifier(std::string_view text, std::size_t most) {
  return !text.empty() && text.size() <= (has_wild(text) ? 2 * most : most) && !is_digit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || is_wild(c); });
}

bool is_device(std::string_view part) {
  if (part.find(':') != std::string_view::npos) return parse_process_name(part).has_value();
  const std::string_view name = part.substr(1);
  return is_identifier(name, 7) || (is_number(name) && name.size() <= 5);
}

// The length of the part at the start of `text`, well formed or not.
std::size_t part_length(std::string_view text) {
  std::size_t end = text.find_first_of("\\$#") == 0 ? 1 : 0;
  while (end < text.size() && (is_alphanumeric(text[end]) || is_wild(text[end]) ||
                               (text[0] == '$' && text[end] == ':' && end + 1 < text.size() &&
                                is_digit(text[end + 1])))) {
    ++end;
  }
  return end;
}

std::optional<FileName> scan_define(std::string_view text) {
  const auto end = std::find_if(text.begin() + 1, text.end(), [](char c) {
    return !is_alphanumeric(c) && c != '-' && c != '_' && c != '^';
  });
  const std::string name(text.begin(), end);
  if (name.size() < 2 || name.size() > kMaxDefineLength ||
      !(is_letter(name[1]) || name[1] == '_')) {
    return std::nullopt;
  }
  return FileName{FileName::kDefine, {"", name}};
}

bool is_well_formed(const FileName& name, NameSyntax syntax) {
  const auto& [node, device, middle, file] = name.parts;
  if (name.kind == FileName::kPattern && !syntax.may_be_pattern) return false;
  if (!node.empty() && !is_identifier(node.substr(1), 7)) return false;
  if (!device.empty() && !(device[0] == '$' ? is_device(device) : is_identifier(device, 8)))
    return false;
  if (!file.empty() && !is_identifier(file, 8)) return false;
  if (middle.empty()) return true;
  if (middle[0] == '#') {
    // A temporary file has a number.
    const bool is_temporary =
        is_number(middle.substr(1)) && middle.size() <= kField && file.empty();
    return !device.empty() && !device.starts_with("$:") &&
           (is_temporary || is_identifier(middle.substr(1), 7));
  }
  // A pattern such as $DATA.* also matches temporary files.
  return is_identifier(middle, 8) && device.find(':') == std::string::npos &&
         (!file.empty() || syntax.may_be_subvolume || is_wild(middle[0]));
}

std::string_view unpadded(std::string_view field) {
  return field.substr(0, field.find_last_not_of(' ') + 1);
}

}  // namespace

int FileName::last_level() const {
  int level = kFile;
  while (level > kNode && (*this)[level].empty()) --level;
  return level;
}

std::string FileName::text(int first, int last) const {
  std::string text;
  for (int level = first; level <= last; ++level) {
    if (!(*this)[level].empty()) text.append(text.empty() ? "" : ".").append((*this)[level]);
  }
  return text;
}

std::optional<FileName> scan_file_name(std::string_view text, NameSyntax syntax) {
  if (text.starts_with('=')) return scan_define(text);
  std::vector<std::string_view> parts;
  while (const std::size_t length = part_length(text)) {
    parts.push_back(text.substr(0, length));
    if (!text.substr(length).starts_with('.') || parts.size() > 4) break;
    text.remove_prefix(length + 1);
  }
  if (parts.empty()) return std::nullopt;

  FileName name;
  if (std::ranges::any_of(parts, has_wild)) name.kind = FileName::kPattern;
  auto part = parts.begin();
  if (part->starts_with('\\')) name[FileName::kNode] = *part++;
  const auto left = parts.end() - part;
  // In a pattern, a * may stand for the $ too.
  const bool has_device =
      left > 0 && (part->starts_with('$') || (left == 3 && is_wild((*part)[0])));
  if (left > (has_device ? 3 : 2)) return std::nullopt;
  for (int level = has_device ? 0 : 3 - left; part != parts.end(); ++level) {
    name[level] = *part++;
  }
  return is_well_formed(name, syntax) ? std::optional(name) : std::nullopt;
}

std::optional<FileName> parse_file_name(std::string_view text, NameSyntax syntax) {
  const std::optional<FileName> name = scan_file_name(text, syntax);
  return name && name->text().size() == text.size() ? name : std::nullopt;
}

std::optional<FileName> parse_subvolume(std::string_view text, NameSyntax syntax) {
  syntax.may_be_subvolume = true;
  std::optional<FileName> name = parse_file_name(text, syntax);
  if (name && (*name)[FileName::kSubvolume].empty()) {
    (*name)[FileName::kSubvolume].swap((*name)[FileName::kFile]);
  }
  return name;
}

std::optional<FileName> default_subvolume() {
  FileName otherwise = {FileName::kName, {std::string(kThisNode), "$DATA", "WORK"}};
  const char* chosen = secure_getenv("GUARDIAN_VOLUME");
  if (chosen == nullptr || *chosen == '\0') return otherwise;
  const std::optional<FileName> name = parse_subvolume(upshifted(chosen));
  if (!name || (*name)[FileName::kDevice].empty() || name->last_level() != FileName::kSubvolume ||
      (*name)[FileName::kSubvolume].starts_with('#')) {
    return std::nullopt;
  }
  return resolved(*name, otherwise);
}

FileName resolved(FileName name, const FileName& defaults) {
  if (name.kind == FileName::kDefine) return name;
  for (int level = name.last_level() - 1; level >= FileName::kNode; --level) {
    if (name[level].empty()) name[level] = defaults[level];
  }
  return name;
}

bool is_local(const FileName& name) {
  return name[FileName::kNode].empty() || upshifted(name[FileName::kNode]) == kThisNode;
}

Error to_internal(const FileName& name, InternalName& internal) {
  const auto& [node, device, middle, file] = name.parts;
  if (name.kind == FileName::kPattern || device.empty()) return kBadName;
  if (device.starts_with("$:")) return kNetworkName;
  std::string first = upshifted(device.substr(0, device.find(':')));
  // After a process's name, two bytes are kept for its processor and PIN.
  const bool is_on_disk = !middle.empty() && (middle[0] != '#' || is_digit(middle[1]));
  if (!node.empty() && first.size() <= (is_on_disk ? 7 : 5)) {
    first.replace(0, 1, {'\\', static_cast<char>(is_local(name) ? kNodeNumber : kUnknownNode)});
  } else if (!is_local(name)) {
    return kNetworkName;
  }
  internal.fill(' ');
  first.copy(internal.data(), internal.size());
  upshifted(middle).copy(&internal[kField], kField);
  upshifted(file).copy(&internal[2 * kField], kField);
  return kOk;
}

std::optional<FileName> from_internal(const InternalName& internal) {
  const std::string_view bytes(internal.data(), internal.size());
  if (bytes[0] == '=') return parse_file_name(unpadded(bytes));
  if (bytes[0] != '$' && bytes[0] != '\\') return std::nullopt;
  // A process ID has a processor's number, 0 to 15, and a PIN in place of the last two characters.
  std::string device(
      unpadded(bytes.substr(0, static_cast<unsigned char>(bytes[6]) < 16 ? 6 : kField)));
  if (bytes[0] == '\\') device.replace(0, 2, "$");
  const FileName fields = {FileName::kName,
                           {"", device, std::string(unpadded(bytes.substr(kField, kField))),
                            std::string(unpadded(bytes.substr(2 * kField)))}};
  std::optional<FileName> name = parse_file_name(fields.text(), {.may_be_subvolume = true});
  if (name != fields) return std::nullopt;
  if (const int node = static_cast<unsigned char>(bytes[1]); bytes[0] == '\\') {
    (*name)[FileName::kNode] =
        node == kNodeNumber ? std::string(kThisNode) : '\\' + std::to_string(node);
  }
  return name;
}

}  // namespace guardian
