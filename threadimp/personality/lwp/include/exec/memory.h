/* Memory, which is all of one kind here. */

#ifndef AMIGA_EXEC_MEMORY_H_
#define AMIGA_EXEC_MEMORY_H_

#include <exec/types.h>

#define MEMF_ANY 0L
#define MEMF_PUBLIC 1L
#define MEMF_CHIP 2L
#define MEMF_FAST 4L
#define MEMF_CLEAR 0x10000L

#ifdef __cplusplus
extern "C" {
#endif

/* NULL for a size of 0, or if there is no memory. */
APTR AllocMem(ULONG size, ULONG flags);

/* Frees a whole block, whatever `size` says. */
void FreeMem(APTR memory, ULONG size);

#ifdef __cplusplus
}
#endif

#endif /* AMIGA_EXEC_MEMORY_H_ */
