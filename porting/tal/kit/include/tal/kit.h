// The TAL kit: TAL's and pTAL's semantics for C++20, where a naive translation would go wrong.
//
//   using namespace tal;
//   Array<String, 1, 8> name;                    // STRING name[1:8];
//   Int flags = 0;                               // INT flags := 0;
//   bits<0, 3>(flags) = 9;                       // flags.<0:3> := 9;
//   move_to(name.from(1)).text("SMITH   ");      // name[1] ':=' "SMITH   ";
//
// This header brings in the whole kit but <tal/words.h>, whose macros have common names.

#ifndef TAL_KIT_H_
#define TAL_KIT_H_

#include <tal/address.h>
#include <tal/array.h>
#include <tal/big_endian.h>
#include <tal/bits.h>
#include <tal/condition.h>
#include <tal/constant.h>
#include <tal/fixed.h>
#include <tal/functions.h>
#include <tal/integer.h>
#include <tal/statements.h>

#endif  // TAL_KIT_H_
