// Sequence numbers and process handles.
//
// A process's sequence number is made of its Linux process id and start time, so it tells the
// holders of a name apart, and anyone can check that it still means the same process.

#ifndef PORTING_GUARDIAN_MESSAGING_IDENTITY_H_
#define PORTING_GUARDIAN_MESSAGING_IDENTITY_H_

#include <sys/types.h>
#include <zsysc.h>

#include <cstdint>
#include <string>

#include "porting/guardian/protocol/status.h"

namespace guardian {

std::uint64_t own_sequence();

// The start of /proc/PID/FILE, or nothing if it cannot be read.
std::string read_proc_file(pid_t pid, const char* file);

// 0 if there is no such process.
std::uint64_t sequence_of(pid_t pid);
pid_t pid_in(std::uint64_t sequence);

// 0 if the handle is null, or malformed.
std::uint64_t sequence_in(const zsys_ddl_phandle_def& handle);

zsys_ddl_phandle_def handle_of(std::uint64_t sequence);
zsys_ddl_phandle_def null_handle();

Error kill_process(const zsys_ddl_phandle_def& handle);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_IDENTITY_H_
