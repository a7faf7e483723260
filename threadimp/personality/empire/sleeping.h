#ifndef THREADIMP_PERSONALITY_EMPIRE_SLEEPING_H_
#define THREADIMP_PERSONALITY_EMPIRE_SLEEPING_H_

#include "threadimp/personality/empire/proc.h"

namespace threadimp::empire {

bool wakes_before(const ThreadImp* first, const ThreadImp* second);
void end_sleep(lwpProc& proc);

}  // namespace threadimp::empire

#endif  // THREADIMP_PERSONALITY_EMPIRE_SLEEPING_H_
