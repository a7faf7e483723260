/* echo [WORD...] */

#include <stdio.h>

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) printf(index > 1 ? " %s" : "%s", argv[index]);
  putchar('\n');
  return 0;
}
