#ifndef THREADIMP_PERSONALITY_EMPIRE_SIGNALS_H_
#define THREADIMP_PERSONALITY_EMPIRE_SIGNALS_H_

namespace threadimp::empire {

// False if out of memory or descriptors.
bool catch_signals(const int* signals);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_SIGNALS_H_
