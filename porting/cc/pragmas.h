// NonStop's pragmas that change nothing here.

#ifndef PORTING_CC_PRAGMAS_H_
#define PORTING_CC_PRAGMAS_H_

#include <span>

#include "porting/cc/tokens.h"

namespace cc {

// Whether a directive's parts make a pragma, or a list of pragmas, that only steers the listing,
// the warnings, the debugger or NonStop's memory models.
bool is_ignorable_pragma(std::span<const Token> parts);

}  // namespace cc

#endif  // PORTING_CC_PRAGMAS_H_
