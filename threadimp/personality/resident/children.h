// Waits for the child processes of invocations, in which only one thread stops.

#ifndef THREADIMP_PERSONALITY_RESIDENT_CHILDREN_H_
#define THREADIMP_PERSONALITY_RESIDENT_CHILDREN_H_

#include <sys/types.h>

namespace threadimp::resident {

// Kept outside the waiting thread's frames, since the thread may be killed where it stands.
class ChildWait {
 public:
  // Returns 0 once the child has ended, or the error that cut the wait short. Does not collect it.
  int await(pid_t child);

  // For a thread that has ended: if it was in await, the child is left to abandon_child.
  void abandon();

 private:
  pid_t child_ = 0;
  int fd_ = -1;
};

// Collects the child whenever it ends. With no memory or descriptor for that, it stays a zombie.
void abandon_child(pid_t child);

}  // namespace threadimp::resident

#endif  // THREADIMP_PERSONALITY_RESIDENT_CHILDREN_H_
