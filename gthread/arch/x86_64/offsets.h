// Where the assembly keeps each register. cpu.cc checks each value.

#ifndef GTHREAD_ARCH_X86_64_OFFSETS_H_
#define GTHREAD_ARCH_X86_64_OFFSETS_H_

#include "gthread/arch/offsets.h"

#define CB_RIP 64
#define CB_RBX 72
#define CB_RBP 80
#define CB_R12 88
#define CB_R13 96
#define CB_R14 104
#define CB_R15 112

#endif  // GTHREAD_ARCH_X86_64_OFFSETS_H_
