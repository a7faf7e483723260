// The attributes of a program's own functions: _alias, _variable, _extensible and #pragma function.

#ifndef PORTING_CC_FUNCTIONS_H_
#define PORTING_CC_FUNCTIONS_H_

#include "porting/cc/unit.h"

namespace cc {

// A function whose arguments may be omitted gets one more ahead of them, as in compiled TAL: an
// `unsigned` with bit N set if argument N was given. An omitted one is 0.
void apply_function_attributes(Unit& unit, bool is_clang);

}  // namespace cc

#endif  // PORTING_CC_FUNCTIONS_H_
