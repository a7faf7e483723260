/* Message ports. Any kernel thread may make these calls, but no signal handler. */

#ifndef AMIGA_EXEC_PORTS_H_
#define AMIGA_EXEC_PORTS_H_

#include <exec/lists.h>
#include <exec/nodes.h>
#include <exec/tasks.h>

struct MsgPort {
  struct Node mp_Node;
  UBYTE mp_Flags;
  UBYTE mp_SigBit;
  void* mp_SigTask;
  struct List mp_MsgList;
};

#define mp_SoftInt mp_SigTask

/* What an arrival does. With 3 it calls mp_SigTask as a routine, and passes it the port. */
#define PF_ACTION 3
#define PA_SIGNAL 0
#define PA_SOFTINT 1
#define PA_IGNORE 2

/* The first member of a client's message. */
struct Message {
  struct Node mn_Node;
  struct MsgPort* mn_ReplyPort;
  UWORD mn_Length;
};

#ifdef __cplusplus
extern "C" {
#endif

/* A port that signals a new bit to the caller's task; NULL if bits or memory run out. A name, which
 * is not copied, makes it public. */
struct MsgPort* CreatePort(const char* name, LONG priority);
struct MsgPort* CreateMsgPort(void);

/* For the task that created the port. Queued messages get no reply. NULL is ignored. */
void DeletePort(struct MsgPort* port);
void DeleteMsgPort(struct MsgPort* port);

/* The process's public ports, by ln_Pri. AddPort also empties the message list. */
void AddPort(struct MsgPort* port);
void RemPort(struct MsgPort* port);
struct MsgPort* FindPort(const char* name);

/* Queues the message itself, not a copy. */
void PutMsg(struct MsgPort* port, struct Message* message);

/* Sends it to mn_ReplyPort as NT_REPLYMSG, or marks it NT_FREEMSG if there is none. */
void ReplyMsg(struct Message* message);

/* Removes the oldest message; NULL if there is none. */
struct Message* GetMsg(struct MsgPort* port);

/* Waits, as Wait does, until there is a message, and returns the oldest without removing it. */
struct Message* WaitPort(struct MsgPort* port);

#ifdef __cplusplus
}
#endif

#endif /* AMIGA_EXEC_PORTS_H_ */
