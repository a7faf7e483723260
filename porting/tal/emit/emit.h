// Prints an analysed tree as C++ on <tal/compiled.h>.

#ifndef PORTING_TAL_EMIT_EMIT_H_
#define PORTING_TAL_EMIT_EMIT_H_

#include <string>

#include "porting/tal/source/diagnostics.h"
#include "porting/tal/source/options.h"
#include "porting/tal/tree/tree.h"

namespace talc {

// The only error is a statement that nests too deeply for a C++ compiler.
std::string emit(const Program& program, const Options& options, Diagnostics& diagnostics);

}  // namespace talc

#endif  // PORTING_TAL_EMIT_EMIT_H_
