/* A threaded TCP server in NonStop's style. A client sends a line of numbers, and gets their total.
 *
 * The adding is done by a helper process, written in TAL, which traps if a total overflows. The
 * server then starts another. The line "stop" stops both.
 *
 *   PARAM HELPER-PROGRAM  The helper's program file
 *   PARAM TCP-PORT        On the loopback address. By default, any free one
 *   PARAM MAX-CLIENTS     By default 8
 */

/* clang-format off */
#pragma nolist
#include <stdioh> nolist
#include <stdlibh> nolist
#include <stringh> nolist
#include <socketh> nolist
#include <inh> nolist
#include <tal.h> nolist
#include <derror.h> nolist
#include <zsysc> nolist
#include <cextdecs(AWAITIOX, CHILD_LOST_, FILE_CLOSE_, FILE_GETINFO_, FILE_OPEN_, \
                   PROCESS_CREATE_, PROCESS_STOP_, READUPDATEX, REPLYX, WRITEREADX)> nolist
#include <threadimp.h>
#pragma list
/* clang-format on */

#define OMIT
#define LINE_BYTES 256
#define RECEIVE 0

/* What a thread needs for nowait I/O, which cannot use its locals. Its address is the tag. */
typedef struct {
  ThreadImp* thread; /* Null while the record is free */
  short error;
  short count;
  short awaits_helper;
  struct sockaddr_in peer;
  char input[LINE_BYTES];
  char line[LINE_BYTES + 1];
} client_def;

static client_def* clients;
static int max_clients;

static struct {
  char* program;
  short handle[ZSYS_VAL_PHANDLE_WLEN];
  char name[ZSYS_VAL_LEN_PROCESSDESCR];
  short name_length;
  short file; /* Held open, since the helper stops when its last opener goes */
  long starts;
} helper;

static zsys_ddl_smsg_def message;

static void require(int condition, const char* text) {
  if (!condition) PROCESS_STOP_(OMIT, OMIT, 1, OMIT, OMIT, OMIT, text, (short)strlen(text));
}

static int number_param(const char* name, int usual, int least, int most) {
  const char* text = getenv(name);
  char* end;
  long value;
  if (text == NULL) return usual;
  value = strtol(text, &end, 10);
  if (end == text || *end != '\0' || value < least || value > most) {
    fprintf(stderr, "PARAM %s must be a number from %d to %d\n", name, least, most);
    PROCESS_STOP_(OMIT, OMIT, 1);
  }
  return (int)value;
}

/* ---- The helper ---- */

static void start_helper(void) {
  startup_msg_type startup;
  short length, file;
  require(PROCESS_CREATE_(helper.program, (short)strlen(helper.program), , , , , , , , ,
                          helper.handle, OMIT, ZSYS_VAL_PCREATOPT_NAMEDBYSYS, , , helper.name,
                          sizeof helper.name, &helper.name_length) == 0,
          "cannot create the helper");
  require(get_startup_msg(&startup, &length) == 0 &&
              FILE_OPEN_(helper.name, helper.name_length, &file) == FEOK,
          "cannot start the helper");
  WRITEREADX(file, (char*)&startup, length, 0);
  FILE_CLOSE_(file);
  require(FILE_OPEN_(helper.name, helper.name_length, &helper.file) == FEOK,
          "cannot open the helper");
  helper.starts++;
}

static void restart_helper(void) {
  int i;
  printf("the helper ended with code %d\n", message.u_z_msg.z_procdeath.z_completion_code);
  FILE_CLOSE_(helper.file);
  start_helper();
  for (i = 0; i < max_clients; i++) {
    if (clients[i].awaits_helper) Thread_Ready(clients[i].thread);
    clients[i].awaits_helper = 0;
  }
}

/* ---- The threads ---- */

/* Waits for the operation that the caller has tried to start. True if it succeeds. */
static int await(client_def* self, int failed_to_start) {
  if (failed_to_start) return 0;
  Thread_Suspend();
  return self->error == FEOK;
}

/* Replaces the line by the answer, and returns that one's length. */
static int ask_helper(client_def* self, int length) {
  const long starts = helper.starts;
  short file;
  int is_done = 0;
  short error = FILE_OPEN_(helper.name, helper.name_length, &file, OMIT, OMIT, 1);
  if (error == FEOK) {
    is_done = await(self, _status_ne(WRITEREADX(file, self->line, length, LINE_BYTES, OMIT, self)));
    FILE_GETINFO_(file, &error);
    FILE_CLOSE_(file);
  }
  if (is_done) return self->count;
  /* The client's next line should find a helper. */
  if ((error == FEPATHDOWN || error == FENOSUCHDEV) && helper.starts == starts) {
    self->awaits_helper = 1;
    Thread_Suspend();
  }
  return sprintf(self->line, "failed");
}

static int answer(client_def* self, int socket, int length) {
  int sent;
  if (length > 0 && self->line[length - 1] == '\r') length--;
  if (length == 4 && memcmp(self->line, "stop", 4) == 0) PROCESS_STOP_();
  length = ask_helper(self, length);
  self->line[length++] = '\n';
  for (sent = 0; sent < length; sent += socket_get_len(socket)) {
    if (!await(self, send_nw2(socket, self->line + sent, length - sent, 0, self))) return 0;
  }
  return 1;
}

static void serve(intptr_t record, intptr_t socket, intptr_t unused) {
  client_def* self = (client_def*)record;
  int length = 0, count, i;
  int is_open = await(self, accept_nw2(socket, &self->peer, self));
  (void)unused;
  while (is_open && await(self, recv_nw(socket, self->input, LINE_BYTES, 0, self))) {
    count = self->count;
    is_open = count > 0;
    for (i = 0; is_open && i < count; i++) {
      if (self->input[i] == '\n') {
        is_open = answer(self, socket, length);
        length = 0;
      } else if (length < LINE_BYTES) {
        self->line[length++] = self->input[i];
      } else {
        is_open = 0;
      }
    }
  }
  FILE_CLOSE_(socket);
  self->thread = NULL;
}

/* A caller for whom there is no room is attached and closed at once. */
static void admit(client_def* self) {
  const int socket = socket_nw(AF_INET, SOCK_STREAM, 0, 1, 0);
  client_def* client = clients;
  if (socket < 0) return;
  while (client < clients + max_clients && client->thread != NULL) client++;
  if (client < clients + max_clients) {
    client->peer = self->peer;
    client->thread = Thread_Create(serve, (intptr_t)client, socket, 0);
    if (client->thread != NULL) return;
  }
  await(self, accept_nw2(socket, &self->peer, self));
  FILE_CLOSE_(socket);
}

static void listen_for_clients(intptr_t record, intptr_t port, intptr_t unused) {
  static int length = sizeof(struct sockaddr_in);
  client_def* self = (client_def*)record;
  const int socket = socket_nw(AF_INET, SOCK_STREAM, 0, 1, 0);
  (void)unused;
  self->peer.sin_family = AF_INET;
  self->peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  self->peer.sin_port = htons((unsigned short)port);
  require(await(self, bind_nw(socket, &self->peer, length, self)) && listen(socket, 64) == 0 &&
              await(self, getsockname_nw(socket, &self->peer, &length, self)),
          "cannot listen on the port");
  printf("listening on port %d\n", ntohs(self->peer.sin_port));
  for (;;) {
    require(await(self, accept_nw(socket, &self->peer, &length, self)), "cannot accept a client");
    admit(self);
  }
}

/* ---- The dispatcher ---- */

static void on_message(short error, short count) {
  const int is_lost = error == FESYSMESS && CHILD_LOST_((char*)&message, count, helper.handle) == 4;
  REPLYX(OMIT, OMIT, OMIT, OMIT, FEINVALOP);
  if (is_lost) restart_helper();
  READUPDATEX(RECEIVE, (char*)&message, sizeof message);
}

int main(void) {
  static client_def listener;
  const int port = number_param("TCP-PORT", 0, 0, 65535);
  short file, count, error;
  long tag;

  setvbuf(stdout, NULL, _IOLBF, 0);
  max_clients = number_param("MAX-CLIENTS", 8, 1, 10000);
  clients = calloc(max_clients, sizeof *clients);
  helper.program = getenv("HELPER-PROGRAM");
  require(helper.program != NULL, "PARAM HELPER-PROGRAM is missing");
  require(clients != NULL && Thread_Module_Init(NULL) == 0, "out of memory");
  require(FILE_OPEN_("$RECEIVE", 8, &file, OMIT, OMIT, 1, 1) == FEOK, "cannot open $RECEIVE");
  READUPDATEX(RECEIVE, (char*)&message, sizeof message);
  start_helper();
  listener.thread = Thread_Create(listen_for_clients, (intptr_t)&listener, port, 0);

  for (;;) {
    Thread_Dispatch();
    file = -1;
    AWAITIOX(&file, OMIT, &count, &tag);
    FILE_GETINFO_(file, &error);
    require(file >= 0, "AWAITIOX failed");
    if (file == RECEIVE) {
      on_message(error, count);
    } else {
      client_def* client = (client_def*)tag;
      client->error = error;
      client->count = count;
      Thread_Ready(client->thread);
    }
  }
}
