// GTHREAD_ARCH_FILE(NAME) is this CPU's file of that name, for #include. The preprocessor chooses
// and not the build system, so that any cross compiler gets the right one.

#ifndef GTHREAD_ARCH_SELECT_H_
#define GTHREAD_ARCH_SELECT_H_

#include <gthread_cpu.h>  // Refuses any other CPU.

#define GTHREAD_ARCH_QUOTED(path) #path

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#ifdef __x86_64__
#define GTHREAD_ARCH_FILE(name) GTHREAD_ARCH_QUOTED(gthread/arch/x86_64/name)
#else
#define GTHREAD_ARCH_FILE(name) GTHREAD_ARCH_QUOTED(gthread/arch/aarch64/name)
#endif
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif  // GTHREAD_ARCH_SELECT_H_
