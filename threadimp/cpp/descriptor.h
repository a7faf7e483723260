// What stands behind a Descriptor.

#ifndef THREADIMP_CPP_DESCRIPTOR_H_
#define THREADIMP_CPP_DESCRIPTOR_H_

#include <cstdint>
#include <threadimp/io.hpp>
#include <utility>

#include "threadimp/cpp/closer.h"
#include "threadimp/scheduler/clock.h"
#include "threadimp/scheduler/owner.h"
#include "threadimp/sync/ref_count.h"

namespace threadimp {

struct Descriptor::Record {
  // Gives up the descriptor. The caller is to close or detach it.
  int take() {
    if (fd >= 0 && owner.is_claimed()) require_owner();
    return std::exchange(fd, -1);
  }

  void require_owner() {
    owner.require("threadimp::Descriptor",
                  "it belongs to another kernel thread, which must close or release it");
  }

  int fd;
  internal::RefCount references{};
  sched::Owner owner{};
  internal::Closer* closer = nullptr;  // The owner's.
};

template <typename Attempt>
[[gnu::always_inline]] inline int Descriptor::persist(Attempt attempt) const {
  if (!record_->owner.is_callers()) [[unlikely]] {
    if (const int error = attach()) return error;
  }
  return detail::persist({}, [&](int64_t /*never*/) { return attempt(record_->fd); });
}

namespace internal {

// Going by way of a timeout would read the clock twice for each call.
inline sched::Deadline absolute(threadimp::Deadline deadline) {
  return deadline.time() < 0 ? sched::kForever : sched::add_microseconds(0, deadline.time());
}

}  // namespace internal
}  // namespace threadimp

#endif  // THREADIMP_CPP_DESCRIPTOR_H_
