/* Built twice, with the same code but frames of different sizes. */

#include <lwp.h>

void fork_and_sum(int* sum) {
  int* volatile result = sum;
  volatile int numbers[FRAME_WORDS];
  numbers[0] = 1;
  numbers[FRAME_WORDS - 1] = 2;
  if (ForkLWP(0L, 0L)) return;
  *result = numbers[0] + numbers[FRAME_WORDS - 1];
}
