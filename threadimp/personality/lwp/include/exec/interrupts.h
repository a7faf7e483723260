/* What the mp_SoftInt of a PA_SOFTINT port points to. PutMsg calls is_Code(is_Data). */

#ifndef AMIGA_EXEC_INTERRUPTS_H_
#define AMIGA_EXEC_INTERRUPTS_H_

#include <exec/nodes.h>

struct Interrupt {
  struct Node is_Node;
  APTR is_Data;
  LWP_Void_Function is_Code;
};

#endif /* AMIGA_EXEC_INTERRUPTS_H_ */
