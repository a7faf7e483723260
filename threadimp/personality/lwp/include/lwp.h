/* The Amiga's light weight processes: a function forks, and its copy runs as a thread.
 *
 *   void greet(const char* text) {
 *     if (ForkLWP(2048L, 4L)) return;
 *     puts(text);
 *   }
 *
 *   greet("hi");
 *   RunLWP();
 *
 * LWPs belong to the first kernel thread that makes one of these calls. Others may call AlertLWP
 * alone. Misuse stops the program with one line on stderr. */

#ifndef AMIGA_LWP_H_
#define AMIGA_LWP_H_

#include <exec/ports.h>
#include <exec/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The running LWP's descriptor, or NULL. A descriptor is opaque, and is not an address. */
extern APTR ThisLWP;

/* The bytes set aside by the latest ForkLWP, or 0 if it failed. */
extern long LastLWPMem;

/* Added to each new LWP's stack. It starts at 103. */
extern long CoreLWPStack;

/* Also added, because sizes that suited the Amiga's C library are too small for this one. */
#define LWP_STACK_RESERVE 65536L

/* What the parent gets when there is no child. */
#define LWP_FAILED ((APTR)(-1L))

/* Copies the calling function's locals and arguments to a new stack with `extrastack` bytes to
 * spare. Returns the child's descriptor at once, and later returns NULL in the child, which ends
 * when that function returns. The child runs next after a parent LWP, and first if main forks it.
 *
 * `sizeofargs` is the size of the function's arguments, here or on the 68000. On failure the result
 * is LWP_FAILED, errno is ENOMEM or EINVAL, and a line on stderr says why.
 *
 * Locals are copied bit by bit, and C++ destructors run on both copies. Call it by name: the macro
 * below is what keeps the calling function from being inlined. */
APTR ForkLWP(long extrastack, long sizeofargs);

/* Runs LWPs until none is ready. Returns 1 if any ran; 0 if none did, or if an LWP calls it. */
long RunLWP(void);

/* Lets the other ready LWPs run. Returns 1 if there were none, else 0. Only for an LWP. */
long SwitchLWP(void);

/* Waits for an alert; if one has come already, it only switches. Only for an LWP. */
void WaitLWP(void);

/* Puts a waiting LWP at the head of the ready list; any other keeps the alert for its next WaitLWP.
 * Alerts do not count, switch or signal. NULL and LWP_FAILED are ignored. An LWP that has ended is
 * a fault, except from another kernel thread, which cannot know. Not for signal handlers. */
void AlertLWP(APTR lwp);

/* From now on each arrival at `port` alerts `lwp`, and also signals the task unless LWPs are
 * running. Ports with the same signal bit share one LWP. NULL restores PA_SIGNAL. Either way, any
 * messages already there count as one arrival. */
void AutoAlertLWP(struct MsgPort* port, APTR lwp);

/* Calls `func` on RunLWP's stack, with up to 32 integers or pointers and 8 doubles. `bytesofargs`
 * is even and at most 256. Only for an LWP; `func` may alert, but may not fork, run, switch or
 * wait. */
long CallBigStack(LWP_Long_Function func, long bytesofargs, ...);

/* No compiler inlines a function that calls one that returns twice. */
APTR LWP_Fork_Caller(long extrastack, long sizeofargs) __attribute__((__returns_twice__));

#ifdef __cplusplus
}
#endif

/* An optimiser that sees a forking function return concludes that it has done with its pointer
 * arguments, and drops its caller's later stores to the locals that they point to. The child has
 * not done with them. gcc can be told to leave that one analysis out; clang can only be told not to
 * optimise the rest of the file. Define LWP_NO_PRAGMAS if all such locals are static or volatile.
 */
#ifndef LWP_NO_PRAGMAS
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC optimize("no-ipa-modref")
#endif
#endif

/* Variadic, even in C89, so that a program's own `APTR ForkLWP();` still compiles. */
#pragma GCC system_header
#define ForkLWP(...) LWP_Fork_Caller(__VA_ARGS__)

#endif /* AMIGA_LWP_H_ */
