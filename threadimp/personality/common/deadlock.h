#ifndef THREADIMP_PERSONALITY_COMMON_DEADLOCK_H_
#define THREADIMP_PERSONALITY_COMMON_DEADLOCK_H_

namespace threadimp::personality {

// For PollPolicy::on_deadlock. Says so on stderr; then exits with 0 if every thread has ended, and
// faults otherwise.
[[noreturn]] void report_deadlock();

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_DEADLOCK_H_
