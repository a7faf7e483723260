// AlertLWP, and the ports that call it.

#include <lwp.h>

#include <array>

#include "threadimp/personality/lwp/domain.h"
#include "threadimp/personality/lwp/exec/arrival.h"
#include "threadimp/personality/lwp/exec/forbid.h"

namespace threadimp::lwp {
namespace {

// Under Forbid: an LWP for each signal bit, and the task that runs them.
std::array<APTR, 32> auto_alerted;
Task* lwp_task = nullptr;

Lwp& living(APTR descriptor, const char* call) {
  Domain* domain = Domain::existing();
  Lwp* lwp = domain != nullptr ? domain->table().find(descriptor) : nullptr;
  if (lwp == nullptr) sched::fault(call, "the LWP %p has ended, or never was", descriptor);
  return *lwp;
}

// True if the LWP is alive and will run before the present RunLWP returns.
bool alert_if_alive(APTR descriptor) {
  Domain& domain = *Domain::existing();
  if (!Domain::is_callers()) return domain.alert_from_outside(descriptor);
  Lwp* lwp = domain.table().find(descriptor);
  if (lwp != nullptr) domain.alert(*lwp);
  return lwp != nullptr && ThisLWP != nullptr;
}

void on_arrival(MsgPort* port) {
  const ULONG mask = signal_mask(port, "PutMsg");
  if (!alert_if_alive(auto_alerted[port->mp_SigBit])) Signal(lwp_task, mask);
}

}  // namespace
}  // namespace threadimp::lwp

using namespace threadimp::lwp;

void AlertLWP(APTR lwp) {
  if (lwp == nullptr || lwp == LWP_FAILED) return;
  Domain* domain = Domain::existing();
  if (domain != nullptr && !Domain::is_callers()) {
    domain->alert_from_outside(lwp);
    return;
  }
  Lwp& record = living(lwp, __func__);
  Domain::existing()->alert(record);
}

void AutoAlertLWP(MsgPort* port, APTR lwp) {
  Domain::claim(__func__);
  if (lwp == LWP_FAILED) lwp = nullptr;
  if (lwp != nullptr) living(lwp, __func__);
  const Forbidden forbidden;
  require_port(port, __func__);
  signal_mask(port, __func__);
  lwp_task = FindTask(nullptr);
  auto_alerted[port->mp_SigBit] = lwp;
  port->mp_Flags = lwp != nullptr ? kCallRoutine : PA_SIGNAL;
  port->mp_SigTask = lwp != nullptr ? reinterpret_cast<void*>(on_arrival) : lwp_task;
  if (!IsMsgPortEmpty(port)) announce_arrival(port, __func__);
}
