// The one lock that stands for the Amiga's having a single processor.

#ifndef THREADIMP_PERSONALITY_LWP_EXEC_FORBID_H_
#define THREADIMP_PERSONALITY_LWP_EXEC_FORBID_H_

#include <exec/tasks.h>

namespace threadimp::lwp {

class Forbidden {
 public:
  Forbidden() { Forbid(); }
  Forbidden(const Forbidden&) = delete;
  Forbidden& operator=(const Forbidden&) = delete;
  ~Forbidden() { Permit(); }
};

// Lifts the caller's Forbid and Disable, if any, while it exists.
class Permitted {
 public:
  Permitted();
  Permitted(const Permitted&) = delete;
  Permitted& operator=(const Permitted&) = delete;
  ~Permitted();

 private:
  int forbids_;
  int disables_;
};

}  // namespace threadimp::lwp

#endif  // THREADIMP_PERSONALITY_LWP_EXEC_FORBID_H_
