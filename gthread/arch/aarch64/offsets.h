// Where the assembly keeps each register. cpu.cc checks each value.

#ifndef GTHREAD_ARCH_AARCH64_OFFSETS_H_
#define GTHREAD_ARCH_AARCH64_OFFSETS_H_

#include "gthread/arch/offsets.h"

#define CB_PC 64  // And x29 after it.
#define CB_X19 80

#define TRAIT_MAIN_BIT 0

#endif  // GTHREAD_ARCH_AARCH64_OFFSETS_H_
