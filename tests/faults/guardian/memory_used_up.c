// With its memory used up, a C program gets errors from Guardian, and no C++ exception.

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tal.h>

#include <cextdecs>

static void* volatile block;

int main(void) {
  const struct rlimit limit = {128 << 20, 128 << 20};
  short tag, receive;
  setvbuf(stdout, NULL, _IONBF, 0);
  if (_status_ne(SIGNALTIMEOUT(1000, , , &tag)) || setrlimit(RLIMIT_AS, &limit) != 0) return 2;
  for (size_t size = 1 << 20; size >= 8; size = size > 2048 ? size / 2 : size - 8) {
    while ((block = malloc(size)) != NULL) continue;
  }
  if (_status_gt(SIGNALTIMEOUT(1000, , , &tag))) return 1;
  const short error = FILE_OPEN_("$RECEIVE", 8, &receive, , , , 1);
  if (error != 0 && error != 31) return 1;
  puts("ok");
  return 0;
}
