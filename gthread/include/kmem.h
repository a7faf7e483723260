/* Stacks with a guard, for static threads (GTS_PROTECTED in <gthread.h>) and signal handlers.
 *
 * A segment is a whole number of 16 KiB pages. The lowest are the guard, where any access raises
 * SIGSEGV; all the others are stack. It lies below 2 GiB while there is room there. Any kernel
 * thread may make these calls, but a signal handler may not.
 */

#ifndef KMEM_H_
#define KMEM_H_

#ifdef __cplusplus
extern "C" {
#endif

/* The largest segment, guard included. */
#define USERSTACK_MAX (16 * 1024 * 1024)

/* Options, to be added or ORed. They are checked, and have no other effect: fork copies every
 * stack, pages get their memory when first touched, and there is no register stack. */
#define ST_NONE 0u
#define ST_COF 1u        /* Copy on fork */
#define ST_GROWTH 0x100u /* Times a percentage, 0 to 100 */
#define ST_RSE 0x100000u /* Times a percentage, 0 to 100 */

/* Allocates *stacksize bytes, of which guardsize are the guard. Both are rounded up to pages, with
 * at least one of guard and two of stack. Stores the actual size and the lowest address, and
 * returns 0. Or changes nothing, and returns:
 *    1  the system will not commit the memory
 *    2  an option is invalid
 *    3  stacksize or stackaddr is NULL
 *    5  the segment would exceed USERSTACK_MAX
 *   15  there is no address space */
short STACK_ALLOCATE_(unsigned int* stacksize, unsigned int guardsize, void** stackaddr,
                      unsigned int stackoptions);

/* Releases the segment at stackaddr and returns 0. Or changes nothing, and returns:
 *    2  no segment begins there
 *    4  the caller is running on it, or it is the calling kernel thread's signal stack */
short STACK_DEALLOCATE_(void* stackaddr);

#ifdef __cplusplus
}
#endif

#endif /* KMEM_H_ */
