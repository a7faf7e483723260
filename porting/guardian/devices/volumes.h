// Where disk names lead: $VOL.SUB.FILE is vol/sub/file in the folder GUARDIAN_ROOT.

#ifndef PORTING_GUARDIAN_DEVICES_VOLUMES_H_
#define PORTING_GUARDIAN_DEVICES_VOLUMES_H_

#include <optional>
#include <string>
#include <string_view>

#include "porting/guardian/protocol/name.h"

namespace guardian {

// GUARDIAN_ROOT, or its default, as a full path.
const std::string& root_folder();

// The name, with what it lacks taken from GUARDIAN_VOLUME. Nothing if either is malformed.
std::optional<DiskName> resolve_disk_name(std::string_view text);

// These take a resolved name. The text has the node.
std::string full_text(const DiskName& name);
std::string path_of(const DiskName& name);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_VOLUMES_H_
