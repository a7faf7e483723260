#include <exec/lists.h>

#include <cstring>

#include "threadimp/scheduler/interface.h"

namespace {

// The header's first two words make a node before the first, and its next two one after the last.
Node* front_of(List* list) { return reinterpret_cast<Node*>(&list->lh_Head); }
Node* end_of(List* list) { return reinterpret_cast<Node*>(&list->lh_Tail); }

void require_list(const List* list, const char* call) {
  if (list == nullptr || list->lh_Head == nullptr) {
    threadimp::sched::fault(call, "the list is null, or NewList has not prepared it");
  }
}

void link_after(Node* node, Node* predecessor) {
  node->ln_Succ = predecessor->ln_Succ;
  node->ln_Pred = predecessor;
  node->ln_Succ->ln_Pred = node;
  predecessor->ln_Succ = node;
}

Node* unlink(Node* node) {
  node->ln_Pred->ln_Succ = node->ln_Succ;
  node->ln_Succ->ln_Pred = node->ln_Pred;
  return node;
}

}  // namespace

void NewList(List* list) {
  list->lh_Head = end_of(list);
  list->lh_Tail = nullptr;
  list->lh_TailPred = front_of(list);
}

void AddHead(List* list, Node* node) {
  require_list(list, __func__);
  link_after(node, front_of(list));
}

void AddTail(List* list, Node* node) {
  require_list(list, __func__);
  link_after(node, list->lh_TailPred);
}

void Insert(List* list, Node* node, Node* pred) {
  if (pred == nullptr) return AddHead(list, node);
  link_after(node, pred->ln_Succ != nullptr ? pred : pred->ln_Pred);
}

void Enqueue(List* list, Node* node) {
  require_list(list, __func__);
  Node* next = list->lh_Head;
  while (next->ln_Succ != nullptr && next->ln_Pri >= node->ln_Pri) next = next->ln_Succ;
  link_after(node, next->ln_Pred);
}

void Remove(Node* node) {
  if (node == nullptr || node->ln_Pred == nullptr || node->ln_Pred->ln_Succ != node) {
    threadimp::sched::fault(__func__, "the node is in no list");
  }
  unlink(node);
}

Node* RemHead(List* list) {
  require_list(list, __func__);
  return IsListEmpty(list) ? nullptr : unlink(list->lh_Head);
}

Node* RemTail(List* list) {
  require_list(list, __func__);
  return IsListEmpty(list) ? nullptr : unlink(list->lh_TailPred);
}

Node* FindName(List* list, const char* name) {
  require_list(list, __func__);
  if (name == nullptr) return nullptr;
  for (Node* node = list->lh_Head; node->ln_Succ != nullptr; node = node->ln_Succ) {
    if (node->ln_Name != nullptr && std::strcmp(node->ln_Name, name) == 0) return node;
  }
  return nullptr;
}
