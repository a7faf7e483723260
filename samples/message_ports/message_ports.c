/* A message-port server in the Amiga's style. Each service is an LWP behind a public port, and the
 * client is another task: a kernel thread that sends each line of the input as a message.
 *
 *   upper hello     prints HELLO
 *   count a b c     prints 3 words, 3 in all
 *
 * Ctrl-C or the end of the input stops it. */

#include <ctype.h>
#include <libraries/dos.h>
#include <lwp.h>
#include <proto/exec.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Request {
  struct Message message;
  char* text;
};

typedef void Handler(char* text, long* total);

static struct Task* server;
static BOOL stopping;

static void upper(char* text, long* total) {
  (void)total;
  for (char* at = text; *at != '\0'; ++at) *at = (char)toupper((unsigned char)*at);
  puts(text);
}

static void count(char* text, long* total) {
  long words = 0;
  while (*(text += strspn(text, " ")) != '\0') {
    text += strcspn(text, " ");
    ++words;
  }
  printf("%ld words, %ld in all\n", words, *total += words);
}

/* Returns the new LWP to main. Each child has its own port, handler and total. */
static APTR serve(struct MsgPort* port, Handler* handle) {
  APTR child = ForkLWP(2048L, 8L);
  if (child) return child;

  long total = 0, served = 0;
  AutoAlertLWP(port, ThisLWP);
  for (;;) {
    struct Request* request;
    while ((request = (struct Request*)GetMsg(port))) {
      handle(request->text, &total);
      ++served;
      ReplyMsg(&request->message);
    }
    if (stopping) break;
    WaitLWP();
  }
  printf("%s served %ld\n", port->mp_Node.ln_Name, served);
  DeletePort(port);
  return NULL;
}

static void ask(const char* service, struct Request* request) {
  Forbid(); /* So that the port cannot go between the two calls. */
  struct MsgPort* port = FindPort(service);
  if (port) PutMsg(port, &request->message);
  Permit();
  if (!port) {
    printf("there is no service '%s'\n", service);
    return;
  }
  WaitPort(request->message.mn_ReplyPort);
  GetMsg(request->message.mn_ReplyPort);
}

static void* client(void* unused) {
  (void)unused;
  struct Request request = {.message = {.mn_ReplyPort = CreateMsgPort()}};
  if (!request.message.mn_ReplyPort) exit(RETURN_FAIL);
  request.message.mn_Length = sizeof request;
  char* line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, stdin) >= 0) {
    line[strcspn(line, "\n")] = '\0';
    request.text = line + strcspn(line, " ");
    if (*request.text != '\0') *request.text++ = '\0';
    ask(line, &request);
  }
  free(line);
  DeleteMsgPort(request.message.mn_ReplyPort);
  Signal(server, SIGBREAKF_CTRL_D);
  return NULL;
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  server = FindTask(NULL);
  struct MsgPort* upper_port = CreatePort("upper", 0);
  struct MsgPort* count_port = CreatePort("count", 0);
  if (!upper_port || !count_port) return RETURN_FAIL;
  const ULONG ports = (1L << upper_port->mp_SigBit) | (1L << count_port->mp_SigBit);
  const ULONG breaks = SIGBREAKF_CTRL_C | SIGBREAKF_CTRL_D;
  APTR services[] = {serve(upper_port, upper), serve(count_port, count)};
  pthread_t reader;
  if (services[0] == LWP_FAILED || services[1] == LWP_FAILED ||
      pthread_create(&reader, NULL, client, NULL) != 0) {
    return RETURN_FAIL;
  }
  fputs("Type 'upper TEXT' or 'count TEXT'. Ctrl-C stops the server.\n", stderr);

  ULONG received;
  do {
    RunLWP();
    received = Wait(ports | breaks);
  } while (!(received & breaks));

  puts(received & SIGBREAKF_CTRL_C ? "Ctrl-C" : "end of input");
  stopping = TRUE;
  AlertLWP(services[0]);
  AlertLWP(services[1]);
  RunLWP();
  pthread_detach(reader);
  return RETURN_OK;
}
