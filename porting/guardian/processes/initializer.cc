// INITIALIZER.

#include <string>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/data_segment.h"
#include "porting/guardian/processes/startup.h"
#include "porting/guardian/processes/stop.h"
#include "porting/guardian/protocol/startup_order.h"

namespace guardian {

namespace {

void hand_over(const std::string& message, Guardian_Address procedure, Guardian_Address rucb,
               Guardian_Address passthru) {
  // A VARIABLE procedure first takes a mask of the parameters that it is given.
  using InTal = void(std::uint32_t mask, void* rucb, void* passthru, void* message, short length,
                     short match);
  using InC = void(void* rucb, void* passthru, void* message, short length, short match);
  if (procedure.address == nullptr || message.empty()) return;
  char* copy = scratch_memory().data();
  const auto length = static_cast<short>(message.copy(copy, message.size()));
  copy[length] = '\0';
  if (!is_big_endian(procedure)) {
    return reinterpret_cast<InC*>(procedure.address)(rucb.address, passthru.address, copy, length,
                                                     0);
  }
  reorder(copy, message.size(), startup_layout(startup_code(message)));
  const std::uint32_t mask = 0b11100 | (given(rucb) ? 1 : 0) | (given(passthru) ? 2 : 0);
  reinterpret_cast<InTal*>(procedure.address)(mask, rucb.address, passthru.address, copy, length,
                                              0);
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_INITIALIZER(Guardian_Address rucb, Guardian_Address passthru,
                           Guardian_Address startup_proc, Guardian_Address params_proc,
                           Guardian_Address assign_proc, Guardian_Value flags,
                           Guardian_Value timelimit, Guardian_Value /*fcb_count*/,
                           Guardian_Address /*fcb_array*/) {
  constexpr int kStartupOnly = 16;
  constexpr int kUsualLimit = 6000;
  if (!within(timelimit, -1, INT32_MAX)) abend("INITIALIZER: the time limit is less than -1");
  const StartupWishes wishes{(flags.value & kStartupOnly) == 0,
                             static_cast<std::int32_t>(value_or(timelimit, kUsualLimit))};
  const OwnStartup* startup = guarded(nullptr, [&] { return &own_startup(wishes); });
  if (startup == nullptr) abend("INITIALIZER: out of memory");
  if (!startup->problem.empty()) abend(std::string("INITIALIZER: ").append(startup->problem));
  hand_over(startup->message, startup_proc, rucb, passthru);
  if (!wishes.wants_assigns_and_params) return 0;
  for (const std::string& assign : startup->assigns) hand_over(assign, assign_proc, rucb, passthru);
  hand_over(startup->params, params_proc, rucb, passthru);
  return 0;
}
