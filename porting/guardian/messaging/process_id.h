// The four words by which the C-series calls know a process.
//
// A named process's are its name, and an unnamed one's hold its Linux process id. No Linux id fits
// a PIN, so the last word is that of any high PIN in processor 0.

#ifndef PORTING_GUARDIAN_MESSAGING_PROCESS_ID_H_
#define PORTING_GUARDIAN_MESSAGING_PROCESS_ID_H_

#include <zsysc.h>

#include <array>
#include <optional>

#include "porting/guardian/protocol/name.h"

namespace guardian {

constexpr short kHighPin = 255;

using ProcessId = std::array<char, 8>;  // As it lies in the caller's memory.

// All zeros for the null handle.
ProcessId process_id(const zsys_ddl_phandle_def& handle, const ShortName& name, bool is_big_endian);

// Nothing if there is no such process.
std::optional<zsys_ddl_phandle_def> find_process(ProcessId id, bool is_big_endian);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_PROCESS_ID_H_
