/* Prints what the C run-time was given. nonstop-cc builds it. */

#include <stdio.h>
#include <stdlib.h>

#include <cextdecs>

int main(int argc, char** argv) {
  assign_msg_type assign;
  char text[48];
  short file;
  short length;
  for (int i = 1; i < argc; ++i) printf("[%s]", argv[i]);
  printf(" %s %s\n", getenv("DEFAULTS"), getenv("STDIN"));
  if (get_param_by_name("A-B", text, 4) >= 0) printf("param %s, cut %s\n", getenv("A-B"), text);
  if (get_assign_msg_by_name("log", &assign) == 0) {
    printf("assign of %d: %.24s|\n", get_max_assign_msg_ordinal(), assign.filename.whole);
  }
  if (FILE_OPEN_("=data", 5, &file) == 0 && _status_eq(READX(file, text, sizeof text, &length))) {
    printf("define %.*s\n", length, text);
  }
  if (fgets(text, sizeof text, stdin) != NULL) printf("in %s", text);
  return argc > 1 ? atoi(argv[1]) : 0;
}
