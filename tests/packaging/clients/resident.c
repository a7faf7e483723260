#include <errno.h>
#include <resident.h>
#include <stdio.h>

int main(void) {
  if (Resident_Run("absent", 0, NULL, NULL) != ENOENT) return 1;
  puts("ok");
  return 0;
}
