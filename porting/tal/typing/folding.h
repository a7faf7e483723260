// Works out an operation on constants, by the kit's own definition of it.

#ifndef PORTING_TAL_TYPING_FOLDING_H_
#define PORTING_TAL_TYPING_FOLDING_H_

#include "porting/tal/tree/tree.h"

namespace talc {

// Makes `expr` a constant if its operands are. One that would overflow is left for run time.
void fold(Expr& expr);

}  // namespace talc

#endif  // PORTING_TAL_TYPING_FOLDING_H_
