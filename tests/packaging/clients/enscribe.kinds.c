#include <stdio.h>

#include <cextdecs>

/* It names nothing of Enscribe's, so only the module's link flags can keep the TFILE there. */
int main(void) {
  short file = -1;
  return FILE_OPEN_("$TMP", 4, &file, , , 100) != 0 || puts("ok") < 0;
}
