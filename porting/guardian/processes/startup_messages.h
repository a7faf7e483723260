// Making and reading the startup, ASSIGN and PARAM messages, in host order.

#ifndef PORTING_GUARDIAN_PROCESSES_STARTUP_MESSAGES_H_
#define PORTING_GUARDIAN_PROCESSES_STARTUP_MESSAGES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/guardian/protocol/internal_name.h"
#include "porting/guardian/protocol/status.h"

namespace guardian {

constexpr std::size_t kMaxParameterString = 528;
constexpr std::size_t kMaxLogicalName = 31;  // Of an ASSIGN or a PARAM.
constexpr std::size_t kMaxParamValue = 255;
constexpr std::size_t kMaxParamBytes = 1024;

struct Startup {
  std::string message;
  std::vector<std::string> assigns{};
  std::string params{};  // Empty if there is no such message.
};

struct Param {
  [[nodiscard]] std::size_t size() const { return 2 + name.size() + value.size(); }

  std::string_view name;
  std::string_view value;
};

// The words, with a blank between each two.
std::string parameter_string(const std::vector<std::string>& words);

// The words of a parameter string. Quotes keep blanks in one, and within them "" is a quote.
std::vector<std::string> words_of(std::string_view parameters);

// These three take what fits the limits above. `defaults` is any file in the default subvolume.
std::string startup_message(const InternalName& defaults, const InternalName& in,
                            const InternalName& out, std::string_view parameters);
std::string assign_message(std::string_view program, std::string_view name,
                           const InternalName& file);
std::string param_message(const std::vector<Param>& params);

// Nothing if the message is malformed. The results point into it.
std::optional<std::vector<Param>> read_params(std::string_view message);

// Opens a new process, sends it what it asks for, and closes it.
Error send_startup(std::string_view process, const Startup& startup);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_STARTUP_MESSAGES_H_
