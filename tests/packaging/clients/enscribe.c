#define GUARDIAN_ALL_NAMES
#include <stdio.h>
#include <stdlib.h>

#include <cextdecs>

/* The disk process starts, whichever way this is linked and wherever the libraries are. */
int main(void) {
  char name[40] = "$DATA", record[3] = "";
  short length = 5, file = -1;
  if (setenv("GUARDIAN_ROOT", "root", 1) != 0 ||
      FILE_CREATE_(name, sizeof name, &length, , , , , 3, 2, 2, , 1, 0) != 0 ||
      FILE_OPEN_(name, length, &file) != 0 || BEGINTRANSACTION() != 0 ||
      _status_ne(WRITEX(file, "ok", 2)) || ENDTRANSACTION() != 0 ||
      _status_ne(READX(file, record, 2))) {
    return 1;
  }
  return puts(record) < 0;
}
