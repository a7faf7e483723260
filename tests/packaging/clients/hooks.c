/* Plain blocking calls, each of which returns only if the other thread runs meanwhile. */

#include <netdb.h>
#include <stdio.h>
#include <threadimp.h>
#include <unistd.h>

static int ends[2];

static void listen_in(intptr_t p1, intptr_t p2, intptr_t p3) {
  char text[8] = "";
  if (read(ends[0], text, sizeof text - 1) > 0) puts(text);
}

static void speak(intptr_t p1, intptr_t p2, intptr_t p3) {
  const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
  struct addrinfo* found = NULL;
  if (usleep(1000) != 0 || getaddrinfo("127.0.0.1", NULL, &hints, &found) != 0) _exit(1);
  freeaddrinfo(found);
  if (write(ends[1], "ok", 2) != 2) _exit(1);
}

int main(void) {
  alarm(30);
  if (pipe(ends) != 0 || Thread_Module_Init(NULL) != 0) return 1;
  Thread_Create(listen_in, 0, 0, 0);
  Thread_Create(speak, 0, 0, 0);
  return Thread_Run();
}
