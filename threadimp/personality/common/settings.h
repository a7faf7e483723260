// Settings that an unchanged program takes from its environment. A bad value is a fault in `call`.

#ifndef THREADIMP_PERSONALITY_COMMON_SETTINGS_H_
#define THREADIMP_PERSONALITY_COMMON_SETTINGS_H_

namespace threadimp::personality {

// GTHREAD_STACKS is "static", the default, or "swapped".
bool wants_swapped_threads(const char* call);

// A PollPolicy interval: a positive count, or -1, the default, for never.
int wanted_poll_interval(const char* call, const char* variable);

}  // namespace threadimp::personality

#endif  // THREADIMP_PERSONALITY_COMMON_SETTINGS_H_
