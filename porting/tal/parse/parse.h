// Reads a unit into its typed tree.

#ifndef PORTING_TAL_PARSE_PARSE_H_
#define PORTING_TAL_PARSE_PARSE_H_

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/reader.h"
#include "porting/tal/tree/tree.h"

namespace talc {

// Reports each mistake and goes on, so the tree is whole only if there was none. Throws Abandoned
// if it cannot go on. The tree points into what `reader` and its files hold.
void parse(Reader& reader, Program& program, Diagnostics& diagnostics);

}  // namespace talc

#endif  // PORTING_TAL_PARSE_PARSE_H_
