#include "threadimp/scheduler/owner.h"

namespace threadimp::sched {

void Owner::claim(const char* call, const char* complaint) {
  const void* nobody = this;
  if (is_claimed() || !owner_.compare_exchange_strong(nobody, &internal::scheduler(call))) {
    fault(call, "%s", complaint);
  }
}

}  // namespace threadimp::sched
