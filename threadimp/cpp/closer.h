#ifndef THREADIMP_CPP_CLOSER_H_
#define THREADIMP_CPP_CLOSER_H_

#include <mutex>
#include <optional>
#include <vector>

#include "threadimp/scheduler/interface.h"
#include "threadimp/sync/ref_count.h"

namespace threadimp::internal {

// Closes a descriptor on the kernel thread that has attached it, whose poller must hear of that
// before the number is reused. It lasts as long as that kernel thread or any of its descriptors.
class Closer {
 public:
  // The calling kernel thread's. Throws std::bad_alloc.
  static Closer& own();

  void retain() { references_.retain(); }
  void release();

  // From any kernel thread. It happens at the owner's next switch, or now if the owner has ended.
  void close(int fd);

 private:
  void close_pending();
  void retire();

  RefCount references_;
  std::mutex mutex_;
  std::optional<sched::Notifier> notifier_;
  std::vector<int> pending_;
};

// Thread_Close for a caller that cannot return an error. One that may mean lost data goes to
// stderr.
void close_and_report(int fd);

}  // namespace threadimp::internal

#endif  // THREADIMP_CPP_CLOSER_H_
