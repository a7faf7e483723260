// File names of every kind: their grammar, the defaults, and the old internal form.
//
//   [\node.][[$volume.]subvolume.]file     [\node.]$device[.#qualifier[.qualifier]]     =define

#ifndef PORTING_GUARDIAN_UTILITIES_FILE_NAME_H_
#define PORTING_GUARDIAN_UTILITIES_FILE_NAME_H_

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/protocol/ascii.h"
#include "porting/guardian/protocol/internal_name.h"
#include "porting/guardian/protocol/name.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

// The one node.
constexpr std::string_view kThisNode = kNodePrefix.substr(0, kNodePrefix.size() - 1);
constexpr int kNodeNumber = 1;

// Each part has its \, $, # or =, and the case in which it was written. A missing one is empty.
struct FileName {
  enum Kind : short { kName, kPattern, kDefine };
  enum Level : short { kNode = -1, kDevice, kSubvolume, kFile };

  std::string& operator[](int level) { return parts.at(level + 1); }
  const std::string& operator[](int level) const { return parts.at(level + 1); }
  bool operator==(const FileName&) const = default;

  [[nodiscard]] int last_level() const;
  [[nodiscard]] std::string text(int first = kNode, int last = kFile) const;

  Kind kind = kName;
  // A process is a device, with its qualifiers as the next two parts. So is a DEFINE.
  std::array<std::string, 4> parts;
};

struct NameSyntax {
  bool may_be_pattern = false;
  bool may_be_subvolume = false;
};

// The name that `text` starts with; its own text() has the length that it took.
std::optional<FileName> scan_file_name(std::string_view text, NameSyntax syntax = {});

// The name that is all of `text`.
std::optional<FileName> parse_file_name(std::string_view text, NameSyntax syntax = {});

// The same for a name in which a lone last part is a subvolume.
std::optional<FileName> parse_subvolume(std::string_view text, NameSyntax syntax = {});

// This node and GUARDIAN_VOLUME, in upper case; nothing if that is not a subvolume's name.
std::optional<FileName> default_subvolume();

// Fills in the parts that are missing on the left.
FileName resolved(FileName name, const FileName& defaults);

// ---- The internal form: three fields of 8 bytes ----

// The name must be complete but for its node. Another node than this one gets the number 255.
Error to_internal(const FileName& name, InternalName& internal);

// It has a node only if it was in network form; an unknown one is called by its number, as \255.
std::optional<FileName> from_internal(const InternalName& internal);

// Whether the name has no node, or this one.
bool is_local(const FileName& name);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_UTILITIES_FILE_NAME_H_
