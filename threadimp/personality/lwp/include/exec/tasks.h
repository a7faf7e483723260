/* Tasks and their signals. Each kernel thread is one task, together with any LWPs that it runs.
 *
 * Once any thread has used its task, SIGINT sets SIGBREAKF_CTRL_C in the main thread's, unless the
 * program has a handler of its own. */

#ifndef AMIGA_EXEC_TASKS_H_
#define AMIGA_EXEC_TASKS_H_

#include <exec/lists.h>

struct Task {
  struct Node tc_Node;
  ULONG tc_SigAlloc;
  ULONG tc_SigWait;
  ULONG tc_SigRecvd;
  APTR tc_UserData;
};

#define SIGB_ABORT 0
#define SIGB_CHILD 1
#define SIGB_SINGLE 4
#define SIGB_DOS 8

#define SIGF_ABORT (1L << SIGB_ABORT)
#define SIGF_CHILD (1L << SIGB_CHILD)
#define SIGF_SINGLE (1L << SIGB_SINGLE)
#define SIGF_DOS (1L << SIGB_DOS)

#ifdef __cplusplus
extern "C" {
#endif

/* The caller's task for NULL; else the living task with that tc_Node.ln_Name, or NULL. */
struct Task* FindTask(const char* name);

/* Takes and clears one of the bits 16 to 31, the highest free one for -1. Returns it, or -1. */
BYTE AllocSignal(LONG number);

/* Ignores -1. */
void FreeSignal(LONG number);

/* From any kernel thread or signal handler. Signals do not count. */
void Signal(struct Task* task, ULONG mask);

/* Blocks the kernel thread, and so every LWP, until a bit of `mask` is set. Clears and returns
 * those bits. A Forbid or Disable is lifted meanwhile. */
ULONG Wait(ULONG mask);

/* Replaces the bits of `mask`, and returns all 32 as they were. */
ULONG SetSignal(ULONG signals, ULONG mask);

/* Nesting brackets. Inside one, other tasks block in Forbid, Disable and the calls on ports. */
void Forbid(void);
void Permit(void);

/* The same, and POSIX signals are kept from the calling kernel thread. */
void Disable(void);
void Enable(void);

#ifdef __cplusplus
}
#endif

#endif /* AMIGA_EXEC_TASKS_H_ */
