#include "threadimp/scheduler/cleanup.h"

#include <cerrno>
#include <utility>

#include "threadimp/scheduler/scheduler.h"
#include "threadimp/scheduler/thread_data.h"

namespace threadimp::internal {

int Cleanup::prepare(ThreadImp* thread) {
  return thread->data != nullptr || ensure_data(*this_scheduler, thread) != nullptr ? 0 : ENOMEM;
}

bool Cleanup::any_for(const ThreadImp* thread) {
  return thread->data != nullptr && thread->data->newest_cleanup != nullptr;
}

void Cleanup::attach(ThreadImp* thread) {
  thread_ = thread;
  older_ = std::exchange(thread->data->newest_cleanup, this);
  newer_ = nullptr;
  if (older_ != nullptr) older_->newer_ = this;
}

void Cleanup::detach() {
  if (older_ != nullptr) older_->newer_ = newer_;
  (newer_ != nullptr ? newer_->older_ : thread_->data->newest_cleanup) = older_;
  thread_ = nullptr;
}

// The client's destructors come first, since they may still unlock or wait. A cleanup may set
// values again.
void Cleanup::finish(ThreadImp* thread) {
  int rounds_left = 4;
  while (true) {
    while (rounds_left > 0 && destroy_values(thread)) --rounds_left;
    if (!any_for(thread)) return;
    while (Cleanup* cleanup = thread->data->newest_cleanup) {
      cleanup->detach();
      cleanup->clean_up();
    }
  }
}

}  // namespace threadimp::internal
