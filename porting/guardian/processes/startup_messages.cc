#include "porting/guardian/processes/startup_messages.h"

#include <cextdecs.h>
#include <derror.h>
#include <guardian/startup.h>

#include <cstring>
#include <utility>

#include "porting/guardian/protocol/bytes.h"
#include "porting/guardian/protocol/startup_order.h"

namespace guardian {

namespace {

constexpr std::size_t kParamHeader = offsetof(param_msg_type, parameters);

static_assert(sizeof(startup_msg_type) == 596 && sizeof(assign_msg_type) == 108 &&
              sizeof(param_msg_type) == kParamHeader + kMaxParamBytes);

// A length byte, and then that many more.
std::optional<std::string_view> take_counted(std::string_view& rest) {
  if (rest.empty() || static_cast<unsigned char>(rest[0]) >= rest.size()) return std::nullopt;
  const std::string_view text = rest.substr(1, static_cast<unsigned char>(rest[0]));
  rest.remove_prefix(1 + text.size());
  return text;
}

Error last_error(short file) {
  short error = 0;
  FILE_GETINFO_(file, &error);
  return static_cast<Error>(error);
}

Error send_messages(short file, const Startup& startup) {
  constexpr unsigned kWantsAssigns = 0x80;
  constexpr unsigned kWantsParams = 0x40;
  std::string buffer = startup.message;
  unsigned short count = 0;
  WRITEREADX(file, buffer.data(), buffer.size(), 4, &count);
  const Error error = last_error(file);
  if (error != kOk && error != FECONTINUE) return error;
  const unsigned wanted = error != kOk ? kWantsAssigns | kWantsParams
                          : count > 0  ? static_cast<unsigned char>(buffer[0])
                                       : 0;
  std::vector<std::string> more;
  if ((wanted & kWantsAssigns) != 0) more = startup.assigns;
  if ((wanted & kWantsParams) != 0 && !startup.params.empty()) more.push_back(startup.params);
  for (const std::string& message : more) {
    if (_status_lt(WRITEX(file, message.data(), message.size())) &&
        last_error(file) != FECONTINUE) {
      return last_error(file);
    }
  }
  return kOk;
}

}  // namespace

std::string parameter_string(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text.append(&word == words.data() ? 0 : 1, ' ') += word;
  return text;
}

std::vector<std::string> words_of(std::string_view parameters) {
  std::vector<std::string> words;
  bool is_in_word = false;
  bool is_quoted = false;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const char c = parameters[i];
    if (!is_quoted && (c == ' ' || c == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (c != '"') {
      words.back() += c;
    } else if (is_quoted && parameters.substr(i).starts_with("\"\"")) {
      words.back() += parameters[i++];
    } else {
      is_quoted = !is_quoted;
    }
  }
  return words;
}

std::string startup_message(const InternalName& defaults, const InternalName& in,
                            const InternalName& out, std::string_view parameters) {
  return std::string(bytes_of(kStartupCode))
      .append(defaults.data(), sizeof(startup_msg_type::defaults))
      .append(bytes_of(in))
      .append(bytes_of(out))
      .append(parameters)
      .append(2 - (parameters.size() % 2), '\0');
}

std::string assign_message(std::string_view program, std::string_view name,
                           const InternalName& file) {
  constexpr unsigned kHasFileName = 0x80000000;
  assign_msg_type message{};
  auto& unit = message.logical_unit_name;
  std::memset(&unit, ' ', sizeof(unit));
  message.msg_code = kAssignCode;
  unit.prognamelen = static_cast<char>(program.copy(unit.progname, sizeof(unit.progname)));
  unit.filenamelen = static_cast<char>(name.copy(unit.filename, sizeof(unit.filename)));
  message.field_mask = kHasFileName;
  std::memcpy(message.filename.whole, file.data(), file.size());
  return std::string(bytes_of(message));
}

std::string param_message(const std::vector<Param>& params) {
  if (params.empty()) return {};
  std::string message(bytes_of(kParamCode));
  message += bytes_of(static_cast<short>(params.size()));
  for (const auto& [name, value] : params) {
    for (const std::string_view part : {name, value}) {
      message.append(1, static_cast<char>(part.size())).append(part);
    }
  }
  return message;
}

std::optional<std::vector<Param>> read_params(std::string_view message) {
  std::vector<Param> params;
  if (message.empty()) return params;
  if (startup_code(message) != kParamCode) return std::nullopt;
  short count = 0;
  std::memcpy(&count, &message[sizeof(short)], sizeof(count));
  for (message.remove_prefix(kParamHeader); count > 0; --count) {
    const std::optional<std::string_view> name = take_counted(message);
    const std::optional<std::string_view> value = name ? take_counted(message) : std::nullopt;
    if (!value) return std::nullopt;
    params.push_back({*name, *value});
  }
  if (count < 0) return std::nullopt;
  return params;
}

Error send_startup(std::string_view process, const Startup& startup) {
  short file = -1;
  if (const short error = FILE_OPEN_(process.data(), process.size(), &file)) {
    return static_cast<Error>(error);
  }
  const Error error = guarded(kNoResources, [&] { return send_messages(file, startup); });
  FILE_CLOSE_(file);
  return error;
}

}  // namespace guardian
