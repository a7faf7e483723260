/* An ordinary program that would go wrong if a second run found the first one's globals. */

#include <stdio.h>

int flag = 0;

int main(void) {
  puts(flag++ == 0 ? "Pass one!" : "Pass two!");
  return 0;
}
