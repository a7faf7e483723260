// What <threadimp/blocking.hpp> needs of the library.

#include <threadimp/blocking.h>

#include <cerrno>
#include <threadimp/blocking.hpp>

#include "threadimp/offload/frames.h"

namespace threadimp::detail {

Errand* run_errand(Errand* call, Deadline deadline) {
  struct Input {
    Errand* call;
  } const input{call};
  const auto run = [](const void* copy, void* /*output*/) {
    Errand& own = *static_cast<const Input*>(copy)->call;
    try {
      own.run();
    } catch (...) {
      own.failure = std::current_exception();
    }
  };
  const auto discard = [](const void* copy, void* /*output*/) {
    delete static_cast<const Input*>(copy)->call;
  };
  // The call cannot be repeated, so one made while unwinding is shielded from the start.
  std::optional<CancelShield> shield;
  if (std::uncaught_exceptions() > 0) shield.emplace();
  const int error =
      Thread_Call_Blocking(run, discard, &input, sizeof input, nullptr, 0, deadline.timeout());
  if (error != 0) throw_error(error, "threadimp::call_blocking");
  if (!call->failure) return call;
  std::rethrow_exception(std::unique_ptr<Errand>(call)->failure);
}

void refuse_frame_words(const void* object, std::size_t size, const char* call) {
  if (internal::points_into_frames(object, size)) throw_error(EFAULT, call);
}

}  // namespace threadimp::detail
