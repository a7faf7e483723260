/* The module's link options start the package before main, on a stack that TAL can address. */

#include <stdint.h>
#include <stdio.h>
#include <threadimp.h>

/* Every unit of TAL defines this. */
const char tal_is_linked = 1;

int main(void) {
  char local = 0;
  return (uintptr_t)&local > INT32_MAX || Thread_Module_Init(NULL) != 0 || puts("ok") < 0;
}
