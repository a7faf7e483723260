/* What the Guardian calls of <cextdecs.h> need on Linux and had no need of on NonStop.
 *
 * A process takes its name, such as $ECHO, from the environment variable GUARDIAN_NAME when it
 * starts. Names live in the folder GUARDIAN_DIR; by default that is guardian-UID in TMPDIR or /tmp.
 */

#ifndef GUARDIAN_H_
#define GUARDIAN_H_

#include <stddef.h>
#include <tal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Waiting ---- */

/* From now on a waited call, AWAITIOX or DELAY parks only the calling thread, where by default it
 * stops the whole process. Threads then run under Thread_Run, or whenever the master waits in one
 * of those calls. Thread_Cancel ends such a wait with error 593, and cuts a DELAY short. It starts
 * the thread package if the program has not. Returns 0 or an errno value. */
int Guardian_Park_Threads(void);

/* ---- 32-bit addresses ---- */

/* Runs a program with its globals, master stack, control blocks and thread stacks below 2 GiB:
 *
 *   int main(int argc, char** argv) { return Guardian_Run_32(old_main, argc, argv); }
 *
 * Link with -no-pie. It starts the thread package, so call it first. Returns what `program` does,
 * or faults if the model cannot be set up. The heap is not moved: use the next call, or a pool. */
int Guardian_Run_32(int (*program)(int argc, char** argv), int argc, char** argv);

/* Zeroed, page-aligned memory below 2 GiB, in any program; NULL and errno if there is none. */
void* Guardian_Allocate_32(size_t size);
void Guardian_Free_32(void* memory, size_t size);

/* ---- Results ---- */

/* The condition code of this kernel thread's latest GETPOOL. Read it before the next switch. */
_cc_status Guardian_Getpool_Status(void);

/* What strerror gives on NonStop: a description of a file-system error number. Never NULL. */
const char* Guardian_Error_Text(int error);

#ifdef __cplusplus
}
#endif

#endif /* GUARDIAN_H_ */
