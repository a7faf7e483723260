/* The server class ORDER: has STOCK take the parts, charges the customer, and files the order. All
 * three are under the requester's transaction.
 *
 *   PARAM PATHMON  The monitor that has the class STOCK */

#include "orders.h"

#define EXACT 2

static const char* pathmon;
static short orders, customers;

/* These return an error number. */

static short charge(const order_def* order) {
  char record[TEXT_RECORD + 1] = "";
  char* balance = record + NAME_BYTES + 1;
  KEYPOSITIONX(customers, order->customer, , , EXACT);
  if (_status_eq(READUPDATELOCKX(customers, record, TEXT_RECORD))) {
    sprintf(balance, "%08ld", atol(balance) + ntohl(order->cost));
    WRITEUPDATEUNLOCKX(customers, record, (short)strlen(record));
  }
  return last_error(customers);
}

static short enter(order_def* order) {
  short error = SERVERCLASS_SEND_(pathmon, (short)strlen(pathmon), "STOCK", 5, (char*)order,
                                  sizeof *order, sizeof *order);
  if (error != FEOK || order->cost == 0) return error;
  error = charge(order);
  if (error != FEOK) return error;
  WRITEX(orders, (char*)order, sizeof *order);
  return last_error(orders);
}

int main(void) {
  union {
    order_def order;
    short number;
    char bytes[ZSYS_VAL_SMSG_LEN];
  } message;
  const short receive = open_file("$RECEIVE", 0, 1);
  int openers = 0;

  pathmon = getenv("PATHMON");
  check(pathmon == NULL ? FEMISSPARM : FEOK, "PARAM PATHMON");
  orders = open_file("ORDERS", 0, 0);
  customers = open_file("CUSTOMER", 0, 0);
  do {
    if (_status_eq(READUPDATEX(receive, message.bytes, sizeof message))) {
      const short error = enter(&message.order);
      REPLYX(message.bytes, sizeof message.order, , , error);
    } else {
      if (message.number == ZSYS_VAL_SMSG_OPEN) openers++;
      if (message.number == ZSYS_VAL_SMSG_CLOSE) openers--;
      REPLYX();
    }
  } while (openers > 0);
  return 0;
}
