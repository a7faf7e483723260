// Core channels as cases of a select. scheduler/selection.h has the results.

#ifndef THREADIMP_CORES_CASES_H_
#define THREADIMP_CORES_CASES_H_

#include <threadimp.h>

#include "threadimp/scheduler/selection.h"

namespace threadimp::internal {

// As Thread_Channel_Case.
struct CoreCase {
  Thread_Core_Channel* channel;
  int operation;
  void* item;
};

int try_case(const CoreCase& request);
int arm_case(const CoreCase& request, Selection::Branch& branch);

}  // namespace threadimp::internal

#endif  // THREADIMP_CORES_CASES_H_
