// What the emitter must know of a whole routine or unit, and the parser could not yet.

#ifndef PORTING_TAL_ANALYSIS_ANALYSIS_H_
#define PORTING_TAL_ANALYSIS_ANALYSIS_H_

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/tree/tree.h"

namespace talc {

// Finds the variables whose bytes the program can see, and lays out blocks and frames. Also numbers
// the labels that subprocedures jump out to.
void place_variables(Program& program, Diagnostics& diagnostics);

// Marks each operation whose condition code, carry or overflow a later test may read. The others
// then cost nothing.
void trace_indicators(Program& program);

}  // namespace talc

#endif  // PORTING_TAL_ANALYSIS_ANALYSIS_H_
