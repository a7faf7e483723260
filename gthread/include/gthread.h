/* The GThread primitives: capture a context, resume one, and build a new thread's first.
 *
 * Scheduling, waiting and allocation belong to a thread package written on top; <threadimp.h> is
 * one. A static thread runs on a stack of its own. A swapped thread runs on the master stack,
 * below the swap origin, and its live frames are copied to its swap area while it waits.
 *
 * Every kernel thread may have a MainCB of its own, and nothing is shared between them. A context
 * holds the callee-saved registers only: no signal mask, errno or floating-point control.
 *
 * "Faults" means: writes one line to stderr that names the call and the cause, then raises SIGILL.
 * There is no register stack here, so every reg_ input is ignored and every reg_ output is 0.
 */

#ifndef GTHREAD_H_
#define GTHREAD_H_

#include <gthread_cpu.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int16_t int16;
typedef int32_t int32;

/* Any of the five kinds of callback, after a (GTH_FUNC) cast. */
typedef void (*GTH_FUNC)(void);
#define GTH_NULL_PROCADDR ((GTH_FUNC)0)
#define GTH_NULL_PROCADDR_ GTH_NULL_PROCADDR

/* ---- The control block ---- */

#define GTHREAD_VERSION 0x47546801 /* "GTh", then the layout's number */

typedef struct GThread_Private_Template {
  uint32_t Context[GTHREAD_CONTEXT_WORDS_];
  uint32_t Reserved;
} GThread_Private_Template;

/* The client supplies each control block, at an address that stays put: never in the frames of a
 * swapped thread. A package usually makes it the first member of its own thread record. */
typedef struct GThread_CB_Template {
  struct GThread_CB_Template* LinkNext;   /* The client's own: no primitive but INITIALIZE_ */
  struct GThread_CB_Template* LinkPrev;   /* touches these two. */
  int32 GTh_Marker;                       /* GTHREAD_VERSION while the block is valid */
  int32 StackSize;                        /* Bytes in the stack or the swap area */
  struct GThread_CB_Template* ThreadNext; /* A ring of all threads through MainCB; younger */
  struct GThread_CB_Template* ThreadPrev; /* Older */
  char* StackOrigin;                      /* The high end of the stack, or the swap origin */
  char* SwapArea;                         /* NULL if static; see GTHREAD_SWAPAREA_VALID */
  char* StackStart;                       /* The lowest live address when last captured */
  GThread_Private_Template GThread_Private;
  int32 StackUsed; /* StackOrigin - StackStart; 0 or less for a master at rest */
} GThread_CB_Template;

typedef GThread_CB_Template* GThread_CB;
typedef GThread_CB GThreadCB;

#define GTHREAD_CB(id) GThread_CB id

/* The value of SwapArea when the area is in pieces, or when there is none. */
#define GTH_NO_SWAPAREA ((char*)1)

#define GTHREAD_STATIC(CB) ((CB)->SwapArea == NULL)
#define GTHREAD_SWAPAREA_VALID(CB) ((uintptr_t)(CB)->SwapArea > 1)
#define GTHREAD_SWAPAREA_INVALIDATE(CB) ((void)((CB)->SwapArea = GTH_NO_SWAPAREA))

/* ---- Swaptions, for GTHREAD_INITIATE_. Zero also means static. ---- */

#define GTS_SWAPPED 1
#define GTS_STATIC_FILL 2   /* Static, and filled with a pattern for the measuring calls */
#define GTS_DISCONTIGUOUS 4 /* With GTS_SWAPPED: the client copies the frames itself */
#define GTS_STATIC 8
#define GTS_PROTECTED 16 /* Static, on a stack from STACK_ALLOCATE_ in <kmem.h> */
#define GTS_ARG_64 128   /* The arguments are 64 bits wide, not 32 */
#define GTS_STATIC_RegPerCent(n) (((n) & 0x7F) << 8) /* Static; n is ignored */

/* ---- Source that serves several architectures ---- */

#define GTHREAD_BYTES(TSize, NSize) ((int32)(((NSize) + 15) / 16 * 16))
#define IF_TNS_MIPS_IPF__(tns, mips, ipf) ipf
#define GTHREAD_DEFAULT_VALUE (-1)

/* IF_TNS__(tns, native) is `native`, which may be left out. C89 has no variadic macros, so the
 * definition is hidden from -pedantic. */
#include <gthread_variadic.h>

/* ---- Results. A call that fails changes nothing. ---- */

#define GT_OK 0
#define GT_BAD_VERSION 1         /* Built against another layout of the control block */
#define GT_BAD_ORIGIN 2          /* Already set; or, for a new swapped thread, not yet set */
#define GT_BAD_MAIN_CB 3         /* MainCB is corrupt, or was never initialized */
#define GT_BAD_MAIN_STATE 4      /* No GTHREAD_SETJMP_ on MainCB yet */
#define GT_BAD_CB 5              /* The block is corrupt, or was never initiated */
#define GT_BAD_CB_NEXT 6         /* So is its younger neighbour in the ring */
#define GT_BAD_CB_PREV 7         /* So is its older neighbour */
#define GT_BAD_START_ALIGN 8     /* Start needs 8 if static, 4 if swapped */
#define GT_BAD_LENGTH_ALIGN 9    /* Length needs 8 */
#define GT_BAD_ARGSTART_ALIGN 10 /* ArgStart needs the width of an argument */
#define GT_BAD_ARGLEN_ALIGN 11   /* So does ArgLen */
#define GT_BAD_ARGLEN 12         /* Not 0 to 256 */
#define GT_BAD_LENGTH 13         /* Negative, 32 MiB or more, or too small for the first frame */
#define GT_BAD_SWAPTIONS 14      /* Unknown or contradictory flags */

/* ---- Setting up ---- */

/* Clears MainCB and makes it the anchor of an empty ring. Version is GTHREAD_VERSION. */
int16 GTHREAD_INITIALIZE_(int32 Version, GThread_CB MainCB);

/* Fixes the swap origin, once, at the tip that the latest GTHREAD_SETJMP_(MainCB) recorded. */
int16 GTHREAD_ORIGIN_SET_(GThread_CB MainCB);

/* The same, moreStack bytes deeper, which leaves the master room. A negative amount is 0. */
int16 GTHREAD_ORIGIN_SET_MOD_(GThread_CB MainCB, int32 moreStack, int32 moreRegStack);

/* 0 if the master was above the origin at its latest GTHREAD_SETJMP_. Positive if it was not, or
 * if there is no origin yet. */
int16 GTHREAD_MAINCONTEXT_CHECK_(GThread_CB MainCB);

/* ---- Creating and ending ---- */

/* Prepares a thread, which starts when it is first resumed. Start and Length give its stack, or its
 * swap area. InitialProc gets each value in the ArgLen bytes at ArgStart as one argument. When it
 * returns, FinalProc(CB) runs in the same thread, and faults unless it switches away for good. */
int16 GTHREAD_INITIATE_(GThread_CB CB, GThread_CB MainCB, void* Start, int32 Length,
                        int16 Swaptions, GTH_FUNC InitialProc, void* ArgStart, int32 ArgLen,
                        GTH_FUNC FinalProc);

/* Takes a thread that is not running out of the ring. Its storage stays the client's. */
int16 GTHREAD_TERMINATE_(GThread_CB cb);

/* The stack to allocate here for code that needed sizeEstimate bytes on TNS/R: the same. */
int32 GTH_GET_ESTIMATED_STACK_SIZE_(int32 sizeEstimate);

/* ---- Switching ---- */

/* Captures the caller's context in cb and returns 0, having called SuspendProc(cb) if there is
 * one. Returns again, nonzero, each time that cb is resumed. As with setjmp, a local that changes
 * in between must be volatile. Faults if cb is not valid. */
int32 GTHREAD_SETJMP_(GThread_CB cb, GTH_FUNC SuspendProc) __attribute__((__returns_twice__));

/* Resumes cb with val, or 1 for 0. The resumed thread first calls Callee() if there is one. A
 * swapped thread's frames must be in place. Faults if cb holds no context. */
void GTHREAD_LONGJMP_(GThread_CB cb, int32 val, GTH_FUNC Callee) __attribute__((__noreturn__));

/* Moves the stack pointer out of the way of swapped thread cb's frames and calls ResumeProc(cb),
 * which restores them and resumes it. Faults if cb is static, or if ResumeProc returns. */
void GTHREAD_SWAPIN_SETUP_(GThread_CB cb, GTH_FUNC ResumeProc) __attribute__((__noreturn__));

/* Copies the frames that the latest capture measured to the swap area. Nonzero if cb has no
 * contiguous area, or too small a one. */
int16 GTH_STACK_SAVE_(GThread_CB cb);

/* Copies them back, from within a ResumeProc. Nonzero as above. Faults if that would overwrite the
 * caller. */
int16 GTH_STACK_RESTORE_(GThread_CB cb);

/* How many bytes at the start of GThread_Private hold the context. */
int32 GTHREAD_CONTEXT_LENGTH(void);

/* ---- The fused switch: an extension that NonStop does not have ---- */

/* What GTHREAD_SWITCH_ knows of one master stack. Start with it zeroed, but with MainCB as the
 * Occupant if that has a swap area. */
typedef struct GThread_Swapper {
  /* The swapped thread whose frames are on the master stack, or NULL. Clear it when that thread
   * ends, and keep it true if you also swap by the calls above. */
  GThread_CB Occupant;
  /* If not NULL, called before cb's frames are saved to an area that is too small for them, or far
   * too large. It may call GTH_SET_ALLOCATION_, and must not switch. */
  void (*Resize)(GThread_CB cb, struct GThread_Swapper* swapper);
  uint64_t BytesCopied;
} GThread_Swapper;

/* Captures the running thread in `from` and resumes `to`, of any kind, in one step. Frames are
 * copied out only when another swapped thread or the master needs their place. Returns the val
 * that `from` is resumed with; val is passed as it is, so GTHREAD_SETJMP_ must not be given 0.
 * The origin must be set, and no pointer may be NULL. Faults if either block is not valid, or if
 * frames do not fit their area, as when a master that has none is below the origin. */
int32 GTHREAD_SWITCH_(GThread_CB from, GThread_CB to, int32 val, GThread_Swapper* swapper);

/* ---- Accessors. Each faults if cb is not valid. ---- */

/* The size and lowest address of the stack or swap area; NULL if there is no contiguous one. */
int32 GTH_ALLOCATED_SIZE_(GThread_CB cb);
void* GTH_ALLOCATED_BASE_(GThread_CB cb);

/* Gives a swapped thread, or MainCB, a new swap area, without copying the old. Nonzero if cb is
 * static or size is negative. */
int16 GTH_SET_ALLOCATION_(GThread_CB cb, void* saveArea, int32 size);

/* Bytes in use, and their lowest address, at the latest capture. Outputs may be NULL. */
int32 GTH_STACK_USED_(GThread_CB cb);
void GTH_STACK_USED_DETAIL_(GThread_CB cb, int32* mem_used, int32* reg_used);
void* GTH_STACK_USED_BASE_(GThread_CB cb);

void* GTH_STACK_ORIGIN_(GThread_CB cb);

/* The next younger and older thread. The ring passes through MainCB. */
GThread_CB GTH_THREAD_NEXT_(GThread_CB cb);
GThread_CB GTH_THREAD_PREV_(GThread_CB cb);

/* ---- Checking a static stack. Each faults if cb is not valid. ---- */

/* 0 if the stack can grow by the delta: from the caller's stack pointer (ACTIVE), or from the one
 * last captured (THREAD). Nonzero if not, if the delta is negative, or if cb is swapped. A
 * guard does not count as room. MainCB is checked against its kernel thread's stack. */
int16 GTH_STACK_CHECK_ACTIVE_(GThread_CB cb, int32 stack_delta);
int16 GTH_STACK_CHECK_ACTIVE2_(GThread_CB cb, int32 mem_delta, int32 reg_delta);
int16 GTH_STACK_CHECK_THREAD_(GThread_CB cb, int32 stack_delta);
int16 GTH_STACK_CHECK_THREAD2_(GThread_CB cb, int32 mem_delta, int32 reg_delta);

/* The size and high-water mark of a filled or protected stack, by a scan. Any other static stack
 * counts as full; a swapped thread gives its area and latest capture. Outputs may be NULL. */
void GTH_THREAD_USAGE_(GThread_CB cb, int32* mem_alloc, int32* mem_used, int32* reg_alloc,
                       int32* reg_used);

/* 0 if the lowest mem_guard bytes of a filled stack still hold the pattern, or if the stack is
 * protected. */
int16 GTH_VALIDATE_GUARD_(GThread_CB cb, int32 mem_guard, int32 reg_guard);

#ifdef __cplusplus
}
#endif

#endif /* GTHREAD_H_ */
