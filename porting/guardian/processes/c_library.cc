// The C library's functions that give the startup messages.

#include <guardian/startup.h>

#include <cstdlib>
#include <cstring>

#include "porting/guardian/messaging/birth.h"
#include "porting/guardian/processes/startup.h"
#include "porting/guardian/protocol/ascii.h"

namespace guardian {

namespace {

constexpr short kNone = -1;

// Null if memory has run out.
const Startup* messages() {
  return guarded(nullptr, [] { return static_cast<const Startup*>(&own_startup()); });
}

// What the message does not fill is zero.
template <class Structure>
short give(std::string_view text, Structure* message, short* length) {
  if (text.empty() || message == nullptr) return kNone;
  *message = {};
  const std::size_t size = text.copy(reinterpret_cast<char*>(message), sizeof(*message));
  if (length != nullptr) *length = static_cast<short>(size);
  return 0;
}

bool is_same_name(std::string_view one, std::string_view other) {
  return ascii::upshifted(one) == ascii::upshifted(other);
}

// The name is LOGICAL, or PROGRAM.LOGICAL.
bool has_name(const assign_msg_type& message, std::string_view name) {
  const auto part = [](const char* text, unsigned char length) {
    return std::string_view(text, kMaxLogicalName).substr(0, length);
  };
  const auto& unit = message.logical_unit_name;
  const std::size_t dot = name.find('.');
  return is_same_name(part(unit.filename, unit.filenamelen), name.substr(dot + 1)) &&
         (dot == std::string_view::npos ||
          is_same_name(part(unit.progname, unit.prognamelen), name.substr(0, dot)));
}

std::optional<std::string_view> find_param(const char* name) {
  std::optional<std::string_view> value;
  const std::vector<Param> params =
      read_params(own_startup().params).value_or(std::vector<Param>());
  for (const Param& param : params) {
    if (is_same_name(param.name, name)) value = param.value;
  }
  // From a shell, the message may not have had room for it.
  if (const char* variable = std::getenv(name); own_birth() == nullptr && variable != nullptr) {
    value = std::string_view(variable).substr(0, INT16_MAX);
  }
  return value;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short get_startup_msg(startup_msg_type* message, short* length) {
  return messages() != nullptr ? give(messages()->message, message, length) : kNone;
}

short get_param_msg(param_msg_type* message, short* length) {
  return messages() != nullptr ? give(messages()->params, message, length) : kNone;
}

short get_max_assign_msg_ordinal() {
  return static_cast<short>(messages() != nullptr ? messages()->assigns.size() : 0);
}

short get_assign_msg(short ordinal, assign_msg_type* message) {
  if (ordinal < 1 || ordinal > get_max_assign_msg_ordinal()) return kNone;
  return give(messages()->assigns[ordinal - 1], message, nullptr);
}

short get_assign_msg_by_name(const char* name, assign_msg_type* message) {
  for (short ordinal = get_max_assign_msg_ordinal(); name != nullptr && ordinal > 0; --ordinal) {
    assign_msg_type each{};
    get_assign_msg(ordinal, &each);
    if (guarded(false, [&] { return has_name(each, name); }))
      return get_assign_msg(ordinal, message);
  }
  return kNone;
}

short get_param_by_name(const char* name, char* value, short max) {
  if (name == nullptr) return kNone;
  const std::optional<std::string_view> found =
      guarded(std::nullopt, [&] { return find_param(name); });
  if (!found) return kNone;
  if (value != nullptr && max > 0) value[found->copy(value, max - 1)] = '\0';
  return static_cast<short>(found->size());
}
