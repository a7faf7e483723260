// What AutoAlertLWP shares with the calls on ports.

#ifndef THREADIMP_PERSONALITY_LWP_EXEC_ARRIVAL_H_
#define THREADIMP_PERSONALITY_LWP_EXEC_ARRIVAL_H_

#include <exec/ports.h>

namespace threadimp::lwp {

// The action that calls mp_SigTask, under Forbid.
constexpr UBYTE kCallRoutine = 3;
using PortRoutine = void (*)(MsgPort* port);

// Faults unless the port has a message list.
void require_port(const MsgPort* port, const char* call);

// The port's bit. Faults if it has none.
ULONG signal_mask(const MsgPort* port, const char* call);

// Does what mp_Flags asks of an arrival. The caller holds Forbid.
void announce_arrival(MsgPort* port, const char* call);

}  // namespace threadimp::lwp

#endif  // THREADIMP_PERSONALITY_LWP_EXEC_ARRIVAL_H_
