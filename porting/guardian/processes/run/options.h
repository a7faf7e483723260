// The command line of nonstop-run.

#ifndef PORTING_GUARDIAN_PROCESSES_RUN_OPTIONS_H_
#define PORTING_GUARDIAN_PROCESSES_RUN_OPTIONS_H_

#include <string>

#include "porting/driver/subprocess.h"
#include "porting/guardian/processes/creation.h"
#include "porting/guardian/processes/startup_messages.h"

namespace guardian::run {

struct Options {
  Launch launch;
  Startup startup;
  std::string defines;  // Lines to add to the environment's.
  std::string in;       // These two are a Guardian name in full, a Linux path, or empty.
  std::string out;
};

// Throws an error that says what is wrong.
Options parse_options(const driver::Words& words);

bool is_guardian_name(const std::string& file);

}  // namespace guardian::run

#endif  // PORTING_GUARDIAN_PROCESSES_RUN_OPTIONS_H_
