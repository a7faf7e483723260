/* All of the exec subset. */

#ifndef AMIGA_EXEC_EXEC_H_
#define AMIGA_EXEC_EXEC_H_

#include <exec/interrupts.h>
#include <exec/lists.h>
#include <exec/memory.h>
#include <exec/nodes.h>
#include <exec/ports.h>
#include <exec/tasks.h>
#include <exec/types.h>

#endif /* AMIGA_EXEC_EXEC_H_ */
