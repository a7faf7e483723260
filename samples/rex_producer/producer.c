/* A producer and two consumers share a small buffer, on Rex semaphores. Nothing is preempted, so
 * the buffer needs no lock, and every run prints the same. */

#include <lwp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 3, ITEMS = 8, CONSUMERS = 2, NO_MORE = -1, STACK = 4096 };

static int buffer[SLOTS];
static unsigned put_count, take_count;
static struct sem *full, *empty, *finished;

static void put(int item) {
  waits(empty);
  buffer[put_count++ % SLOTS] = item;
  signals(full);
}

static int take(void) {
  waits(full);
  const int item = buffer[take_count++ % SLOTS];
  signals(empty);
  return item;
}

static void produce(int items) {
  for (int number = 1; number <= items; ++number) {
    put(number * number);
    printf("made %d\n", number * number);
  }
  for (int consumer = 0; consumer < CONSUMERS; ++consumer) put(NO_MORE);
}

static void consume(int id) {
  for (int item; (item = take()) != NO_MORE;) {
    printf("consumer %d took %d\n", id, item);
    yieldp();
  }
  signals(finished);
}

int main(void) {
  full = creats(0);
  empty = creats(SLOTS);
  finished = creats(0);
  if (!full || !empty || !finished || !initlp(2)) return EXIT_FAILURE;

  /* Main outranks them, so none starts until it waits. */
  if (!creatp(1, produce, STACK, ITEMS, NULL, NULL)) return EXIT_FAILURE;
  for (int id = 1; id <= CONSUMERS; ++id) {
    if (!creatp(1, consume, STACK, id, NULL, NULL)) return EXIT_FAILURE;
  }
  for (int id = 1; id <= CONSUMERS; ++id) waits(finished);
  return EXIT_SUCCESS;
}
