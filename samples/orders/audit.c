/* Checks the three files against each other, and exits with 1 unless they balance: what has left
 * the stock must be what was ordered, and the customers must owe what that cost. */

#include "orders.h"

#define EXACT 2

/* False at the end of the file, or of the records positioned to. */
static int read_next(short file, void* record, short size) {
  memset(record, 0, size);
  READX(file, record, size);
  if (last_error(file) != FEEOF) check(last_error(file), "READX");
  return last_error(file) == FEOK;
}

int main(void) {
  const short parts = open_file("PARTS", 0, 0);
  const short orders = open_file("ORDERS", 0, 0);
  const short customers = open_file("CUSTOMER", 0, 0);
  char text[TEXT_RECORD + 1];
  order_def order;
  long count = 0, billed = 0, worth = 0, owed = 0;
  int balances = 1;

  puts("PART      RECEIVED  ON HAND  ORDERED");
  while (read_next(parts, text, sizeof text)) {
    long price, received, on_hand, ordered = 0;
    check(sscanf(text + NAME_BYTES, "%ld %ld %ld", &price, &received, &on_hand) != 3, "PARTS");
    KEYPOSITIONX(orders, text, PART_KEY, , EXACT);
    for (; read_next(orders, &order, sizeof order); count++) {
      ordered += ntohs(order.quantity);
      billed += ntohl(order.cost);
    }
    printf("%.8s  %8ld %8ld %8ld\n", text, received, on_hand, ordered);
    worth += price * (received - on_hand);
    balances = balances && received - on_hand == ordered;
  }
  while (read_next(customers, text, sizeof text)) owed += atol(text + NAME_BYTES);
  printf("%ld orders bill %ld, the parts taken are worth %ld, and the customers owe %ld\n", count,
         billed, worth, owed);
  balances = balances && billed == worth && billed == owed;
  puts(balances ? "the audit balances" : "THE AUDIT DOES NOT BALANCE");
  return !balances;
}
