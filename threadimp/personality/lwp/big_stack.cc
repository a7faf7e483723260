// CallBigStack. It cannot know the function's type, so it passes on every register and stack word
// that may hold an argument; a function ignores those that it does not take.

#include <lwp.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <tuple>
#include <utility>

#include "threadimp/personality/lwp/domain.h"

namespace threadimp::lwp {
namespace {

constexpr long kMostWords = 32;
constexpr long kMostBytes = kMostWords * sizeof(long);
constexpr long kSmallestArgument = 2;

struct Call {
  long (*function)(...);
  std::array<long, kMostWords> words{};
  std::array<double, 8> reals{};
};

intptr_t perform(void* opaque) {
  const Call& call = *static_cast<Call*>(opaque);
  const auto with_words = [&](auto... words) {
    return std::apply([&](auto... reals) { return call.function(words..., reals...); }, call.reals);
  };
  return std::apply(with_words, call.words);
}

long perform_on_big_stack(Call& call) {
  struct NoSwitching {
    Lwp* self = std::exchange(switchable, nullptr);
    ~NoSwitching() { switchable = self; }
  } const scope;
  return sched::call_on_master_stack(perform, &call);
}

}  // namespace
}  // namespace threadimp::lwp

namespace lwp = threadimp::lwp;

// It may read past the last argument. An LWP's stack has room for that above its first frame.
[[gnu::no_sanitize_address]] long CallBigStack(long (*func)(), long bytesofargs, ...) {
  using threadimp::sched::fault;
  lwp::require_lwp(__func__);
  if (func == nullptr) fault(__func__, "the function is null");
  if (bytesofargs < 0 || bytesofargs > lwp::kMostBytes || bytesofargs % 2 != 0) {
    fault(__func__, "bytesofargs is %ld, and must be even and from 0 to %ld", bytesofargs,
          lwp::kMostBytes);
  }
  lwp::Call call{reinterpret_cast<long (*)(...)>(func)};
  const long count = std::min(bytesofargs / lwp::kSmallestArgument, lwp::kMostWords);
  va_list arguments;
  va_start(arguments, bytesofargs);
  for (long index = 0; index < count; ++index) call.words[index] = va_arg(arguments, long);
  for (double& real : call.reals) real = va_arg(arguments, double);
  va_end(arguments);
  return lwp::perform_on_big_stack(call);
}
