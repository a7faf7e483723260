#include <pathsend.h>
#include <stdio.h>

#include <cextdecs>

/* No monitor has the name, which a nowait send learns as it completes. */
int main(void) {
  static char text[] = "hello";
  short number = -1, error = 0, file_error = 0;
  if (SERVERCLASS_SEND_("$NONE", 5, "CLASS", 5, text, 5, 5, , , 1, &number) != 0 ||
      !_status_lt(AWAITIOX(&number)) || SERVERCLASS_SEND_INFO_(&error, &file_error) != 0) {
    return 1;
  }
  return error != FEScPathmonConnect || puts("ok") < 0;
}
