/* AmigaOS 2.0's header for CreatePort, DeletePort and NewList. */

#ifndef AMIGA_CLIB_ALIB_PROTOS_H_
#define AMIGA_CLIB_ALIB_PROTOS_H_

#include <exec/ports.h>

#endif /* AMIGA_CLIB_ALIB_PROTOS_H_ */
