/* AmigaOS 2.0's header for exec's prototypes. */

#ifndef AMIGA_CLIB_EXEC_PROTOS_H_
#define AMIGA_CLIB_EXEC_PROTOS_H_

#include <exec/exec.h>

#endif /* AMIGA_CLIB_EXEC_PROTOS_H_ */
