// Gives each field of a structure or an area its offset.

#ifndef PORTING_TAL_TREE_LAYOUT_H_
#define PORTING_TAL_TREE_LAYOUT_H_

#include <deque>

#include "porting/tal/tree/types.h"

namespace talc {

// Throws SourceError if the rules of its mode cannot be met. Any further layouts go in `store`.
void lay_out(Layout& layout, std::deque<Layout>& store);

}  // namespace talc

#endif  // PORTING_TAL_TREE_LAYOUT_H_
