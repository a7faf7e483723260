// FUP's commands. Each gets what follows its name, and reads all of that before it acts.

#ifndef PORTING_ENSCRIBE_FUP_COMMANDS_H_
#define PORTING_ENSCRIBE_FUP_COMMANDS_H_

#include "porting/commands/interpreter.h"
#include "porting/enscribe/fup/parameters.h"

namespace enscribe::fup {

// files.cc
void create(Command& command, Parameters parameters);
void alter(Command& command);
void load_alternate_file(Command& command);
void purge(Command& command, const commands::Interpreter& interpreter);
void purge_data(Command& command);

// reports.cc
void info(Command& command);
void show_locks(Command& command);

// transfer.cc
void copy(Command& command);
void load(Command& command);

}  // namespace enscribe::fup

#endif  // PORTING_ENSCRIBE_FUP_COMMANDS_H_
