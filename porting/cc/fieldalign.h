// Gives structures the offsets that #pragma fieldalign gives them on NonStop.

#ifndef PORTING_CC_FIELDALIGN_H_
#define PORTING_CC_FIELDALIGN_H_

#include "porting/cc/declarations.h"
#include "porting/cc/unit.h"

namespace cc {

// The compiler fills a word from its low bit and NonStop from its high one, so this reverses the
// bit-fields of each word. It records the words in the members.
void lay_out(Unit& unit, Declarations& declarations);

// Reverses the values that go to those bit-fields by position.
void reorder_initializers(Unit& unit, const Declarations& declarations);

}  // namespace cc

#endif  // PORTING_CC_FIELDALIGN_H_
