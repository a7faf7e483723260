#include <exec/interrupts.h>
#include <exec/memory.h>
#include <exec/ports.h>

#include "threadimp/personality/lwp/exec/arrival.h"
#include "threadimp/personality/lwp/exec/forbid.h"
#include "threadimp/scheduler/interface.h"

using threadimp::lwp::Forbidden;
using threadimp::lwp::require_port;
using threadimp::sched::fault;

namespace threadimp::lwp {

void require_port(const MsgPort* port, const char* call) {
  if (port == nullptr) fault(call, "the port is null");
  if (port->mp_MsgList.lh_Head == nullptr) {
    fault(call, "the port's message list was not prepared by CreatePort, AddPort or NewList");
  }
}

ULONG signal_mask(const MsgPort* port, const char* call) {
  if (port->mp_SigBit > 31) fault(call, "the port's mp_SigBit is %d, above 31", port->mp_SigBit);
  return 1U << port->mp_SigBit;
}

void announce_arrival(MsgPort* port, const char* call) {
  void* target = port->mp_SigTask;
  if (target == nullptr) return;
  switch (port->mp_Flags & PF_ACTION) {
    case PA_SIGNAL:
      return Signal(static_cast<Task*>(target), signal_mask(port, call));
    case PA_SOFTINT: {
      const auto* interrupt = static_cast<Interrupt*>(target);
      return reinterpret_cast<void (*)(APTR)>(interrupt->is_Code)(interrupt->is_Data);
    }
    case kCallRoutine:
      return reinterpret_cast<PortRoutine>(target)(port);
    default:
      return;
  }
}

}  // namespace threadimp::lwp

namespace {

// Under Forbid.
List* public_ports() {
  static List ports;
  if (ports.lh_Head == nullptr) NewList(&ports);
  return &ports;
}

bool is_public(const MsgPort* port) {
  for (Node* node = public_ports()->lh_Head; node->ln_Succ != nullptr; node = node->ln_Succ) {
    if (node == &port->mp_Node) return true;
  }
  return false;
}

void require_message(const Message* message, const char* call) {
  if (message == nullptr) fault(call, "the message is null");
  if (threadimp::sched::in_swapped_frames(message)) {
    fault(call, "the message is in the frames of a swapped thread, which are away while it waits");
  }
}

void deliver(MsgPort* port, Message* message, UBYTE type, const char* call) {
  require_port(port, call);
  message->mn_Node.ln_Type = type;
  AddTail(&port->mp_MsgList, &message->mn_Node);
  threadimp::lwp::announce_arrival(port, call);
}

}  // namespace

MsgPort* CreatePort(const char* name, LONG priority) {
  const BYTE bit = AllocSignal(-1);
  if (bit < 0) return nullptr;
  auto* port = static_cast<MsgPort*>(AllocMem(sizeof(MsgPort), MEMF_CLEAR));
  if (port == nullptr) {
    FreeSignal(bit);
    return nullptr;
  }
  port->mp_Node.ln_Type = NT_MSGPORT;
  port->mp_Node.ln_Pri = static_cast<BYTE>(priority);
  port->mp_Node.ln_Name = const_cast<char*>(name);
  port->mp_Flags = PA_SIGNAL;
  port->mp_SigBit = static_cast<UBYTE>(bit);
  port->mp_SigTask = FindTask(nullptr);
  NewList(&port->mp_MsgList);
  if (name != nullptr) AddPort(port);
  return port;
}

MsgPort* CreateMsgPort() { return CreatePort(nullptr, 0); }

void DeletePort(MsgPort* port) {
  if (port == nullptr) return;
  RemPort(port);
  FreeSignal(port->mp_SigBit);
  FreeMem(port, sizeof *port);
}

void DeleteMsgPort(MsgPort* port) { DeletePort(port); }

void AddPort(MsgPort* port) {
  if (port == nullptr) fault(__func__, "the port is null");
  const Forbidden forbidden;
  if (is_public(port)) fault(__func__, "the port is public already");
  port->mp_Node.ln_Type = NT_MSGPORT;
  NewList(&port->mp_MsgList);
  Enqueue(public_ports(), &port->mp_Node);
}

void RemPort(MsgPort* port) {
  if (port == nullptr) fault(__func__, "the port is null");
  const Forbidden forbidden;
  if (is_public(port)) Remove(&port->mp_Node);
}

MsgPort* FindPort(const char* name) {
  const Forbidden forbidden;
  return reinterpret_cast<MsgPort*>(FindName(public_ports(), name));
}

void PutMsg(MsgPort* port, Message* message) {
  require_message(message, __func__);
  const Forbidden forbidden;
  deliver(port, message, NT_MESSAGE, __func__);
}

void ReplyMsg(Message* message) {
  require_message(message, __func__);
  const Forbidden forbidden;
  if (message->mn_ReplyPort != nullptr) {
    deliver(message->mn_ReplyPort, message, NT_REPLYMSG, __func__);
  } else {
    message->mn_Node.ln_Type = NT_FREEMSG;
  }
}

Message* GetMsg(MsgPort* port) {
  const Forbidden forbidden;
  require_port(port, __func__);
  return reinterpret_cast<Message*>(RemHead(&port->mp_MsgList));
}

Message* WaitPort(MsgPort* port) {
  const Forbidden forbidden;
  require_port(port, __func__);
  while (IsMsgPortEmpty(port)) Wait(threadimp::lwp::signal_mask(port, __func__));
  return reinterpret_cast<Message*>(port->mp_MsgList.lh_Head);
}
