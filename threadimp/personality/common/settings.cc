#include "threadimp/personality/common/settings.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "threadimp/personality/common/package.h"

namespace threadimp::personality {
namespace {

const char* setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

bool wants_swapped_threads(const char* call) {
  const char* value = setting("GTHREAD_STACKS", "static");
  const std::string_view text = value;
  if (text != "static" && text != "swapped") {
    fault(call, "GTHREAD_STACKS is '%.64s'; the valid values are static and swapped", value);
  }
  return text == "swapped";
}

int wanted_poll_interval(const char* call, const char* variable) {
  constexpr int kLongest = 1'000'000'000;
  const char* value = setting(variable, "-1");
  const std::string_view text = value;
  if (text == "-1") return PollPolicy::kNever;
  int interval = 0;
  const char* end = std::from_chars(text.begin(), text.end(), interval).ptr;
  if (end != text.end() || interval < 1 || interval > kLongest) {
    fault(call, "%s is '%.64s'; the valid values are -1 (never) and 1 to %d", variable, value,
          kLongest);
  }
  return interval;
}

}  // namespace threadimp::personality
