/* The package as a C program uses it. */

#include <threadimp.h>

static intptr_t total;

static void add_later(intptr_t hundreds, intptr_t tens, intptr_t units) {
  const intptr_t number = hundreds * 100 + tens * 10 + units;
  Thread_Yield();
  total = total * 1000 + number;
}

intptr_t c_client_total(void) {
  Thread_Options options = THREAD_OPTIONS_INIT;
  options.name = "third";
  Thread_Create(add_later, 1, 2, 3);
  Thread_Create_Static(4096, add_later, 4, 5, 6);
  Thread_Create_With(&options, add_later, 7, 8, 9);
  Thread_Dispatch();
  return total;
}
