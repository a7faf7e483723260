#include "threadimp/scheduler/clock.h"

namespace threadimp::sched {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const Deadline* replacement = nullptr;

}  // namespace

Deadline now() { return replacement != nullptr ? *replacement : monotonic_now(); }

void replace_clock(const Deadline* time) { replacement = time; }

bool clock_is_replaced() { return replacement != nullptr; }

}  // namespace threadimp::sched
