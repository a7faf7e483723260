/* Resident programs: ordinary C programs that live inside a host, which invokes them by name, again
 * and again and many at once. Each invocation is a thread with a fresh copy of the program's
 * globals, and its own arguments, standard streams and exit status. The code is shared.
 *
 *   extern const Resident_Program resident_program_hello;  (built by nonstop-gthread-resident)
 *   Resident_Register("hello", &resident_program_hello);
 *   Resident_Run("hello", argc, argv, &status);
 *
 * The names are those of the whole process. A program's globals have one address, so its
 * invocations may run on only one kernel thread at a time. Calls that return int give 0 or an errno
 * value, and start the thread package if the host has not. */

#ifndef RESIDENT_H_
#define RESIDENT_H_

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RESIDENT_NAME_MAX 255

typedef struct Resident_Program Resident_Program;

/* It belongs to the kernel thread that started it, until it has been waited for or detached. */
typedef struct Resident_Invocation Resident_Invocation;

/* Set `size` to sizeof the structure. Every other field has its default when it is 0. */
typedef struct Resident_Options {
  size_t size;
  size_t stack_bytes; /* 0 for a swapped thread */
  /* Its stdin, stdout and stderr; by default the host's. They must stay open until it has ended. */
  FILE* input;
  FILE* output;
  FILE* errors;
} Resident_Options;

#define RESIDENT_OPTIONS_INIT {sizeof(Resident_Options), 0, NULL, NULL, NULL}

/* A program may have several names. EEXIST; ENOMEM; ENAMETOOLONG; ENOEXEC if `program` was not
 * built as resident; EINVAL for a null argument or an empty name. */
int Resident_Register(const char* name, const Resident_Program* program);

/* Forgets a name. ENOENT; or EBUSY while the program is running, by whichever name. */
int Resident_Unload(const char* name);

/* Makes an invocation ready, with a copy of the arguments; argv[0] is by custom its name. Never
 * switches. `options` may be NULL, and so may `invocation`, which detaches it. ENOENT; ENOMEM;
 * EBUSY while the program runs on another kernel thread; EINVAL for bad arguments or options. */
int Resident_Start(const char* name, int argc, char* const* argv, const Resident_Options* options,
                   Resident_Invocation** invocation);

/* Waits for the end, stores the low 8 bits of the exit status unless `status` is NULL, and frees
 * the handle. After a failed wait (see <threadimp.h>) it is still good. EBUSY for a second waiter.
 */
int Resident_Wait(Resident_Invocation* invocation, int64_t timeout, int* status);

/* Thread_Cancel for each of its threads. */
void Resident_Cancel(Resident_Invocation* invocation);

/* Gives up the handle, and lets the invocation run on. Faults if it has a waiter. */
void Resident_Detach(Resident_Invocation* invocation);

/* Starts an invocation and waits for it. If the wait fails, it is cancelled and detached. */
int Resident_Run(const char* name, int argc, char* const* argv, int* status);

#ifdef __cplusplus
}
#endif

#endif /* RESIDENT_H_ */
