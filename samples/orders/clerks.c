/* The requester: twenty threads enter 400 orders, each in a transaction. Half way, it kills one of
 * the servers. An order whose transaction is aborted is simply entered again. */

#include <guardian.h>
#include <threadimp.h>

#include "orders.h"

#define CLERKS 20
#define ORDERS 400
#define MOST_TRIES 10

static short tfile;
static int taken, accepted, refused, tried_again;

/* Returns 0 once the order is on the disk or has been refused, and else an error number. */
static short try_order(order_def* order) {
  short file = tfile;
  short error;
  check(BEGINTRANSACTION(), "BEGINTRANSACTION");
  error = SERVERCLASS_SEND_("$SHOP", 5, "ORDER", 5, (char*)order, sizeof *order, sizeof *order);
  if (error == FESCERROR) {
    short file_error;
    SERVERCLASS_SEND_INFO_(&error, &file_error);
    printf("order %u: Pathsend error %d with %d\n", ntohl(order->number), error, file_error);
  }
  if (error != FEOK || order->cost == 0) {
    ABORTTRANSACTION();
    return error;
  }
  error = ENDTRANSACTION();
  if (error != FEOK) return error;
  AWAITIOX(&file);
  return last_error(tfile);
}

static void kill_server(void) {
  short handle[ZSYS_VAL_PHANDLE_WLEN];
  if (FILENAME_TO_PROCESSHANDLE_("$ORD1", 5, handle) == FEOK && PROCESS_STOP_(handle) == FEOK) {
    puts("killed $ORD1");
  }
}

static void clerk(intptr_t unused1, intptr_t unused2, intptr_t unused3) {
  static const char* const parts[] = {"BOLT    ", "GASKET  ", "NUT     ", "WASHER  "};
  static const char* const customers[] = {"ANVIL   ", "BELLOWS ", "CRUCIBLE"};
  (void)unused1, (void)unused2, (void)unused3;
  while (taken < ORDERS) {
    const int number = ++taken;
    order_def order = {0};
    int tries = 0;
    short error;
    /* It may be caught between two orders, and then gets it again. */
    if (number >= ORDERS / 2 && number % CLERKS == 0 && tried_again == 0) kill_server();
    order.number = htonl(number);
    memcpy(order.part, parts[number % 4], sizeof order.part);
    memcpy(order.customer, customers[number % 3], sizeof order.customer);
    order.quantity = htons(number % 4 + 1);
    while ((error = try_order(&order)) != FEOK && ++tries < MOST_TRIES) tried_again++;
    check(error, "an order");
    ++*(order.cost != 0 ? &accepted : &refused);
  }
}

int main(void) {
  int i;
  check(Guardian_Park_Threads(), "Guardian_Park_Threads");
  tfile = open_file("$TMP", CLERKS, 0);
  for (i = 0; i < CLERKS; i++) check(Thread_Create(clerk, 0, 0, 0) == NULL, "Thread_Create");
  Thread_Run();
  printf("%d accepted, %d refused for want of stock, %d tried again\n", accepted, refused,
         tried_again);
  return 0;
}
