/* usage: traced TURNS [fork|exec|abort]
 * Two swapped threads take so many turns each, and then sleep. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threadimp.h>
#include <unistd.h>

static void take_turns(intptr_t turns, intptr_t stop, intptr_t p3) {
  volatile char frame[1000];
  for (frame[0] = 0; turns > 0; --turns) Thread_Yield();
  Thread_Sleep(20000);
  if (stop) abort();
  frame[999] = frame[0];
}

int main(int argc, char** argv) {
  const char* mode = argc > 2 ? argv[2] : "";
  Thread_Counters counters;
  Thread_Module_Init(NULL);
  Thread_Set_Name(Thread_Create(take_turns, atoi(argv[1]), !strcmp(mode, "abort"), 0),
                  "\"},\\\n\xc3\xa9\xff</script>");
  Thread_Create(take_turns, atoi(argv[1]), 0, 0);
  if ((!strcmp(mode, "fork") || !strcmp(mode, "exec")) && fork() == 0) {
    if (!strcmp(mode, "exec")) execl(argv[0], argv[0], argv[1], (char*)NULL);
    return Thread_Run();
  }
  wait(NULL);
  Thread_Run();
  Thread_Get_Counters(&counters, sizeof counters);
  printf("%lu\n", (unsigned long)counters.bytes_copied);
  return 0;
}
