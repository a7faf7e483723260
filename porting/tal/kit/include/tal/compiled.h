// The part of the TAL kit that the output of nonstop-tal uses. It is kept light, since it decides
// how long a small program takes to build. Link nonstop-gthread-tal, with -no-pie.

#ifndef TAL_COMPILED_H_
#define TAL_COMPILED_H_

#include <tal/big_endian.h>
#include <tal/bits.h>
#include <tal/condition.h>
#include <tal/constant.h>
#include <tal/conversions.h>
#include <tal/fixed.h>
#include <tal/integer.h>
#include <tal/moves.h>
#include <tal/procedures.h>
#include <tal/routines.h>
#include <tal/segment.h>
#include <tal/storage.h>

// Tells the run-time that the program has TAL in it, even if its main is in C.
extern "C" [[gnu::used]] inline const char tal_is_linked = 1;

#endif  // TAL_COMPILED_H_
