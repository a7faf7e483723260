// Selects the CPU. Nothing outside this folder holds assembly or asks which CPU it is on.

#ifndef GTHREAD_ARCH_ARCH_H_
#define GTHREAD_ARCH_ARCH_H_

#if defined(__x86_64__) && defined(__LP64__)
#include "gthread/arch/x86_64/cpu.h"
#include "gthread/arch/x86_64/registers.h"
#else
#error "nonstop-gthread supports x86-64 only"
#endif

#endif  // GTHREAD_ARCH_ARCH_H_
