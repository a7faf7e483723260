// The CPU, for the rest of the library. Nothing outside this folder holds assembly or asks which
// CPU it is on. Each CPU's folder has the same files, which give the same names.

#ifndef GTHREAD_ARCH_ARCH_H_
#define GTHREAD_ARCH_ARCH_H_

#include "gthread/arch/select.h"
#include GTHREAD_ARCH_FILE(cpu.h)
#include GTHREAD_ARCH_FILE(registers.h)

#endif  // GTHREAD_ARCH_ARCH_H_
