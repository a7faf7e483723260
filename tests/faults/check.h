/* For the programs of fault_test, in C or C++. */

#ifndef TESTS_FAULTS_CHECK_H_
#define TESTS_FAULTS_CHECK_H_

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Ends the process at once, with status 1, unless the condition holds. */
#define CHECK(...)                                                                                \
  do {                                                                                            \
    if (!(__VA_ARGS__)) {                                                                         \
      dprintf(STDERR_FILENO, "%s:%d: %s is false (errno %d)\n", __FILE__, __LINE__, #__VA_ARGS__, \
              errno);                                                                             \
      _exit(1);                                                                                   \
    }                                                                                             \
  } while (0)

#endif /* TESTS_FAULTS_CHECK_H_ */
