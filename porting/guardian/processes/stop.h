// The end of the calling process.

#ifndef PORTING_GUARDIAN_PROCESSES_STOP_H_
#define PORTING_GUARDIAN_PROCESSES_STOP_H_

#include <string_view>

namespace guardian {

// Ends the process with completion code 5. The text goes to standard error and to the creator.
[[noreturn]] void abend(std::string_view text);

// From now on, the creator learns all of the number that is given to exit, and not its low byte.
void report_exit_codes();

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_STOP_H_
