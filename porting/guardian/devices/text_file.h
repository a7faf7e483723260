// A Linux text file under GUARDIAN_ROOT. A read takes the next line, and a write adds one at the
// end.

#ifndef PORTING_GUARDIAN_DEVICES_TEXT_FILE_H_
#define PORTING_GUARDIAN_DEVICES_TEXT_FILE_H_

#include "porting/guardian/messaging/file_kinds.h"

namespace guardian {

FileKind::Open open_text_file;

}  // namespace guardian

#endif  // PORTING_GUARDIAN_DEVICES_TEXT_FILE_H_
