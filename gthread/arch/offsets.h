// What the assembly knows of the C structures. offsets.cc checks each value.

#ifndef GTHREAD_ARCH_OFFSETS_H_
#define GTHREAD_ARCH_OFFSETS_H_

#include <gthread_cpu.h>

#define CB_VERSION 0x47546801
#define CB_NO_SWAP_AREA 1

#define CB_MARKER 16
#define CB_STACK_SIZE 20
#define CB_STACK_ORIGIN 40
#define CB_SWAP_AREA 48
#define CB_STACK_START 56
#define CB_CONTEXT 64
#define CB_TRAITS (CB_CONTEXT + (4 * GTHREAD_CONTEXT_WORDS_))
#define CB_STACK_USED (CB_TRAITS + 4)

#define TRAIT_MAIN 1

#define SWAPPER_OCCUPANT 0
#define SWAPPER_BYTES_COPIED 16

// An area is far too large when it exceeds twice its frames by more than this.
#define SWAP_AREA_SLACK 256

#endif  // GTHREAD_ARCH_OFFSETS_H_
