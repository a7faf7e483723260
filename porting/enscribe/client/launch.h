// The store's folder, and starting its disk process.

#ifndef PORTING_ENSCRIBE_CLIENT_LAUNCH_H_
#define PORTING_ENSCRIBE_CLIENT_LAUNCH_H_

#include <string>

#include "porting/enscribe/protocol/attributes.h"

namespace enscribe {

// Makes the folder and those above it, if need be. Error 48 unless it is this user's alone.
Error make_private_folder(const std::string& folder);

// Returns once it listens. Error 12 if another has the folder, which may be starting or ending.
Error start_disk_process(const std::string& folder);

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_LAUNCH_H_
