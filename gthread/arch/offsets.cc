#include "gthread/arch/offsets.h"

#include <cstddef>

#include "gthread/arch/arch.h"
#include "gthread/internal/control_block.h"

static_assert(CB_VERSION == GTHREAD_VERSION);
static_assert(CB_MARKER == offsetof(GThread_CB_Template, GTh_Marker));
static_assert(CB_STACK_SIZE == offsetof(GThread_CB_Template, StackSize));
static_assert(CB_STACK_ORIGIN == offsetof(GThread_CB_Template, StackOrigin));
static_assert(CB_SWAP_AREA == offsetof(GThread_CB_Template, SwapArea));
static_assert(CB_STACK_START == offsetof(GThread_CB_Template, StackStart));
static_assert(CB_CONTEXT == gthread::arch::context_offset(0));
static_assert(CB_TRAITS == offsetof(GThread_CB_Template, GThread_Private.Reserved));
static_assert(CB_STACK_USED == offsetof(GThread_CB_Template, StackUsed));
static_assert(TRAIT_MAIN == gthread::internal::kMain);
static_assert(SWAPPER_OCCUPANT == offsetof(GThread_Swapper, Occupant));
static_assert(SWAPPER_BYTES_COPIED == offsetof(GThread_Swapper, BytesCopied));
static_assert(sizeof(gthread::arch::Context) == sizeof(GThread_Private_Template::Context));
