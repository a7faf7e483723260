#include "threadimp/scheduler/clock.h"

#include <algorithm>

namespace threadimp::sched {

[[gnu::tls_model("initial-exec")]] constinit thread_local Deadline* replacement = nullptr;

namespace {

constinit thread_local int64_t grace = 0;
constinit thread_local Deadline replaced_at = 0;

}  // namespace

Deadline now() { return replacement != nullptr ? *replacement : monotonic_now(); }

void replace_clock(Deadline* time, int64_t descriptor_grace) {
  replacement = time;
  grace = descriptor_grace;
  if (time != nullptr) replaced_at = *time;
}

int64_t replaced_clock_grace() { return grace; }

void advance_replaced_clock(Deadline time) {
  *replacement = std::clamp(time, *replacement, kForever - 1);
}

bool replaced_clock_has_moved() { return replacement != nullptr && *replacement != replaced_at; }

bool clock_is_replaced() { return replacement != nullptr; }

}  // namespace threadimp::sched
