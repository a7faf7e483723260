/* Doubly linked lists. Walk from lh_Head until a node's ln_Succ is NULL: that one is the header. */

#ifndef AMIGA_EXEC_LISTS_H_
#define AMIGA_EXEC_LISTS_H_

#include <exec/nodes.h>

struct __attribute__((__may_alias__)) List {
  struct Node* lh_Head;
  struct Node* lh_Tail; /* Always NULL */
  struct Node* lh_TailPred;
  UBYTE lh_Type;
  UBYTE l_pad;
};

struct __attribute__((__may_alias__)) MinList {
  struct MinNode* mlh_Head;
  struct MinNode* mlh_Tail;
  struct MinNode* mlh_TailPred;
};

#define IsListEmpty(list) ((list)->lh_TailPred == (const struct Node*)(list))
#define IsMsgPortEmpty(port) IsListEmpty(&(port)->mp_MsgList)

#ifdef __cplusplus
extern "C" {
#endif

/* None of these locks. All but Enqueue and FindName also take a MinList and MinNodes, cast. */
void NewList(struct List* list);
void AddHead(struct List* list, struct Node* node);
void AddTail(struct List* list, struct Node* node);
void Remove(struct Node* node);

/* After `pred`, or at the head if that is NULL. */
void Insert(struct List* list, struct Node* node, struct Node* pred);

/* By falling ln_Pri, after its equals. */
void Enqueue(struct List* list, struct Node* node);

/* NULL if there is none. Given a node in place of the list, FindName searches on from there. */
struct Node* RemHead(struct List* list);
struct Node* RemTail(struct List* list);
struct Node* FindName(struct List* list, const char* name);

#ifdef __cplusplus
}
#endif

#endif /* AMIGA_EXEC_LISTS_H_ */
