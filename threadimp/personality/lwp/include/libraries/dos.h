/* The name of <dos/dos.h> up to AmigaOS 1.3. */

#ifndef AMIGA_LIBRARIES_DOS_H_
#define AMIGA_LIBRARIES_DOS_H_

#include <dos/dos.h>

#endif /* AMIGA_LIBRARIES_DOS_H_ */
