/* BCPL pointers, the break signals, and a program's exit statuses. */

#ifndef AMIGA_DOS_DOS_H_
#define AMIGA_DOS_DOS_H_

#include <exec/types.h>

/* From a BPTR to an address, and back. The address must be a multiple of four. */
#ifndef BADDR
#define BADDR(bptr) ((APTR)((unsigned long)(bptr) << 2))
#endif
#ifndef MKBADDR
#define MKBADDR(address) ((BPTR)(address) >> 2)
#endif

#define SIGBREAKB_CTRL_C 12
#define SIGBREAKB_CTRL_D 13
#define SIGBREAKB_CTRL_E 14
#define SIGBREAKB_CTRL_F 15

#define SIGBREAKF_CTRL_C (1L << SIGBREAKB_CTRL_C)
#define SIGBREAKF_CTRL_D (1L << SIGBREAKB_CTRL_D)
#define SIGBREAKF_CTRL_E (1L << SIGBREAKB_CTRL_E)
#define SIGBREAKF_CTRL_F (1L << SIGBREAKB_CTRL_F)

#define RETURN_OK 0
#define RETURN_WARN 5
#define RETURN_ERROR 10
#define RETURN_FAIL 20

#endif /* AMIGA_DOS_DOS_H_ */
