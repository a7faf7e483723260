/* Aztec C's header for the system's prototypes. */

#ifndef AMIGA_FUNCTIONS_H_
#define AMIGA_FUNCTIONS_H_

#include <exec/exec.h>

#endif /* AMIGA_FUNCTIONS_H_ */
