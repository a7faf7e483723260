#ifndef THREADIMP_PERSONALITY_EMPIRE_LOCKS_H_
#define THREADIMP_PERSONALITY_EMPIRE_LOCKS_H_

#include "threadimp/personality/empire/proc.h"

namespace threadimp::empire {

// For a thread that has ended in a lock call: lets those behind it go on.
void abandon_lock(lwpProc& proc);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_LOCKS_H_
