// What <threadimp/blocking.hpp> needs of the library.

#include "threadimp/offload/blocking.h"

#include <threadimp/blocking.h>

#include <cerrno>
#include <threadimp/blocking.hpp>

#include "threadimp/cpp/failure.h"
#include "threadimp/offload/frames.h"
#include "threadimp/scheduler/exiting.h"

namespace threadimp::detail {
namespace {

struct Input {
  Errand* call;
};

void run(const void* input, void* /*output*/) {
  internal::watch_for_exit();
  Errand& call = *static_cast<const Input*>(input)->call;
  try {
    call.run();
  } catch (...) {
    call.failure = internal::caught_failure("a blocking call");
  }
}

void discard(const void* input, void* /*output*/) {
  const std::unique_ptr<Errand> call(static_cast<const Input*>(input)->call);
  if (call->failure)
    internal::report_failure("a blocking call whose caller has left", call->failure);
}

template <typename Submit>
Errand* carry_out(Errand* call, const char* name, Submit submit) {
  // The call cannot be repeated, so one made while unwinding is shielded from the start.
  std::optional<CancelShield> shield;
  if (std::uncaught_exceptions() > 0) shield.emplace();
  if (const int error = submit(Input{call})) throw_error(error, name);
  if (!call->failure) return call;
  std::rethrow_exception(std::unique_ptr<Errand>(call)->failure);
}

}  // namespace

Errand* await_errand(Errand* call, Thread_Helpers* helpers) {
  return carry_out(call, "threadimp::await_blocking", [=](const Input& input) {
    return internal::await_blocking({run, discard, &input, sizeof input, nullptr, 0, helpers});
  });
}

Errand* run_errand(Errand* call, Deadline deadline, Thread_Helpers* helpers) {
  return carry_out(call, "threadimp::call_blocking", [=](const Input& input) {
    return Thread_Helpers_Call(helpers, run, discard, &input, sizeof input, nullptr, 0,
                               deadline.timeout());
  });
}

Errand* await_errand(Errand* call) { return await_errand(call, nullptr); }

Errand* run_errand(Errand* call, Deadline deadline) { return run_errand(call, deadline, nullptr); }

void refuse_frame_words(const void* object, std::size_t size, const char* call) {
  if (internal::points_into_frames(object, size)) throw_error(EFAULT, call);
}

}  // namespace threadimp::detail
