/* The members of a list. They may alias, because a list's header serves as its two end nodes. */

#ifndef AMIGA_EXEC_NODES_H_
#define AMIGA_EXEC_NODES_H_

#include <exec/types.h>

struct __attribute__((__may_alias__)) Node {
  struct Node* ln_Succ;
  struct Node* ln_Pred;
  UBYTE ln_Type;
  BYTE ln_Pri;
  char* ln_Name;
};

struct __attribute__((__may_alias__)) MinNode {
  struct MinNode* mln_Succ;
  struct MinNode* mln_Pred;
};

#define NT_UNKNOWN 0
#define NT_TASK 1
#define NT_INTERRUPT 2
#define NT_DEVICE 3
#define NT_MSGPORT 4
#define NT_MESSAGE 5
#define NT_FREEMSG 6
#define NT_REPLYMSG 7
#define NT_RESOURCE 8
#define NT_LIBRARY 9
#define NT_MEMORY 10
#define NT_SOFTINT 11
#define NT_FONT 12
#define NT_PROCESS 13
#define NT_SEMAPHORE 14
#define NT_SIGNALSEM 15
#define NT_USER 254
#define NT_EXTENDED 255

#endif /* AMIGA_EXEC_NODES_H_ */
