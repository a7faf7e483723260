// PROCESS_STOP_.

#include <zsysc.h>

#include <cstdio>
#include <cstdlib>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/identity.h"

using namespace guardian;

namespace {

[[noreturn]] void stop_self(long long completion_code, std::string_view text) {
  if (!text.empty()) {
    std::fwrite(text.data(), 1, text.size(), stderr);
    std::fputc('\n', stderr);
  }
  // The low byte alone could turn a failure into 0.
  std::exit(static_cast<int>(completion_code < 255 ? completion_code : 255));
}

}  // namespace

short Guardian_PROCESS_STOP_(Guardian_Address processhandle, Guardian_Value specifier,
                             Guardian_Value options, Guardian_Value completion_code,
                             Guardian_Value /*termination_info*/, Guardian_Address /*spi_ssid*/,
                             Guardian_Address text, Guardian_Value length) {
  constexpr int kPartnerOnly = 2;
  constexpr int kAbendCode = 5;
  constexpr int kMaxTextLength = 80;
  if (!within(specifier, 0, kPartnerOnly) || !is_word(options) || completion_code.value < 0 ||
      !within(length, 0, kMaxTextLength)) {
    return kBadValue;
  }
  if (const Error error = check_buffer(text, length.value)) return error;
  if (specifier.value == kPartnerOnly) return kNoSuchProcess;
  if (processhandle.address != nullptr && Result(processhandle, 2).get() != -1) {
    const auto handle = load_structure<zsys_ddl_phandle_def>(processhandle);
    if (!is_own(handle)) return kill_process(handle);
  }
  stop_self(value_or(completion_code, (options.value & 1) != 0 ? kAbendCode : 0),
            {static_cast<const char*>(text.address), static_cast<std::size_t>(length.value)});
}
