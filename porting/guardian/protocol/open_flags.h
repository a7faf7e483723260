// The flags word of OPEN, which also appears in message -30, FILEINFO and socket_nw.

#ifndef PORTING_GUARDIAN_PROTOCOL_OPEN_FLAGS_H_
#define PORTING_GUARDIAN_PROTOCOL_OPEN_FLAGS_H_

#include <zsysc.h>

namespace guardian {

constexpr int kNowaitOpenFlag = 0200;
constexpr int kWantsMessagesFlag = 040000;

// These two take anything with FILE_OPEN_'s access, exclusion, nowait_depth and options.
template <class Settings>
short open_flags(const Settings& open) {
  const bool is_nowait_open = (open.options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0;
  return static_cast<short>((open.nowait_depth & 15) | (open.exclusion & 3) << 4 |
                            (is_nowait_open ? kNowaitOpenFlag : 0) | (open.access & 3) << 10);
}

template <class Settings>
void apply_open_flags(long long flags, Settings& open) {
  open.nowait_depth = static_cast<short>(flags & 15);
  open.exclusion = static_cast<short>(flags >> 4 & 3);
  open.access = static_cast<short>(flags >> 10 & 3);
  open.options = (flags & kNowaitOpenFlag) != 0 ? ZSYS_VAL_OPENOPT_NOWAITOPEN : 0;
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_OPEN_FLAGS_H_
