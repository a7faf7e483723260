/* What the public headers need to know of the CPU. Nothing here is for programs to use. */

#ifndef GTHREAD_CPU_H_
#define GTHREAD_CPU_H_

/* GTHREAD_CONTEXT_WORDS_ is the size of a context. GTHREAD_TRAP_() is an illegal instruction. */
#if defined(__x86_64__) && defined(__LP64__)
#define GTHREAD_CPU_NAME_ "X86_64"
#define GTHREAD_CONTEXT_WORDS_ 14
#define GTHREAD_TRAP_() __builtin_trap()
#elif defined(__AARCH64EL__) && defined(__LP64__)
#define GTHREAD_CPU_NAME_ "AARCH64"
#define GTHREAD_CONTEXT_WORDS_ 40
/* __builtin_trap would raise SIGTRAP. */
#define GTHREAD_TRAP_()            \
  do {                             \
    __asm__ __volatile__("udf 0"); \
    __builtin_unreachable();       \
  } while (0)
#else
#error "nonstop-gthread supports x86-64 and AArch64 only"
#endif

#endif /* GTHREAD_CPU_H_ */
