#ifndef PORTING_ENSCRIBE_DISK_PROCESS_BACKUP_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_BACKUP_H_

#include <string>

#include "porting/enscribe/store/store.h"

namespace enscribe::disk {

// Gives an existing folder a durable copy of the store, while other threads go on. If that fails,
// it throws StoreFailure and leaves nothing.
void back_up(Store& store, const std::string& folder);

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_BACKUP_H_
