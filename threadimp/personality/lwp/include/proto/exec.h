/* Lattice C's header for exec's prototypes. */

#ifndef AMIGA_PROTO_EXEC_H_
#define AMIGA_PROTO_EXEC_H_

#include <exec/exec.h>

#endif /* AMIGA_PROTO_EXEC_H_ */
