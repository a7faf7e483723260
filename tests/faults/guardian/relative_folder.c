// A relative GUARDIAN_DIR keeps its meaning when the program changes folder.

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cextdecs>

int main(void) {
  char folder[] = "names-XXXXXX";
  short receive, self;
  if (chdir(getenv("TMPDIR")) != 0 || mkdtemp(folder) == NULL) return 2;
  setenv("GUARDIAN_DIR", folder, 1);
  setenv("GUARDIAN_NAME", "$HERE", 1);
  if (FILE_OPEN_("$RECEIVE", 8, &receive, , , , 1, 1) != 0) return 2;
  if (FILE_OPEN_("$HERE", 5, &self) != 0 || chdir(folder) != 0) return 2;
  const short error = FILE_OPEN_("$HERE", 5, &self);
  unlink("HERE");
  unlink("HERE.lock");
  if (chdir("..") == 0) rmdir(folder);
  printf("after chdir the open gave %d\n", error);
  if (error != 0) return 1;
  puts("ok");
  return 0;
}
