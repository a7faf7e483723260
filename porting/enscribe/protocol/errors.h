#ifndef PORTING_ENSCRIBE_PROTOCOL_ERRORS_H_
#define PORTING_ENSCRIBE_PROTOCOL_ERRORS_H_

#include <cerrno>

#include "porting/guardian/protocol/status.h"

namespace enscribe {

using guardian::Error;
using enum guardian::Error;

inline Error error_of_errno(int number) {
  switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return kNoDiskSpace;
    case EACCES:
    case EPERM:
    case EROFS:
      return kSecurityViolation;
    case EEXIST:
      return kExists;
    case ENOMEM:
    case EMFILE:
    case ENFILE:
      return kNoResources;
    default:
      return kDeviceDown;
  }
}

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_PROTOCOL_ERRORS_H_
