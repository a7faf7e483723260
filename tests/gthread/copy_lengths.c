/* Swaps a thread out and in at every length of frames up to 4 KiB and more, by the documented
 * calls and by the fused switch, with its area at every alignment. Prints how many consecutive
 * lengths it covered. It is a program because GTHREAD_COPY is read once in a process. */

#include <gthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kLongest = 4352, kMargin = 128, kUntouched = 0xEE };

static GThread_CB_Template master, thread;
static GThread_Swapper swapper;
static _Alignas(64) char buffer[kLongest + (3 * kMargin)], untouched[sizeof buffer];
static char frames[kLongest], above[kMargin];
static int length, offset, lengths;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s, with %d bytes at offset %d\n", what, length, offset);
  exit(1);
}

static char* area(void) { return buffer + kMargin + offset; }

static void check_area(void) {
  require(memcmp(area(), frames, length) == 0, "the area differs from the frames");
  require(memcmp(buffer, untouched, area() - buffer) == 0, "wrote below the area");
  require(memcmp(area() + length, untouched, kMargin) == 0, "wrote above the area");
}

static void check_stack(void) {
  require(memcmp(thread.StackStart, frames, length) == 0, "the frames came back changed");
  require(memcmp(thread.StackOrigin, above, kMargin) == 0, "wrote above the origin");
}

/* The InitialProc. A new thread has no frames of its own, so any bytes can stand in
 * for them, and they can be fewer than a real function's. */
static void check_and_leave(void) {
  check_stack();
  GTHREAD_LONGJMP_(&master, 1, GTH_NULL_PROCADDR);
}

static void swap_in(GThread_CB cb) {
  memset(cb->StackStart, 0, length);
  require(GTH_STACK_RESTORE_(cb) == 0, "GTH_STACK_RESTORE_ failed");
  GTHREAD_LONGJMP_(cb, 1, GTH_NULL_PROCADDR);
}

static void save_and_leave(GThread_CB cb) {
  memcpy(cb->StackStart, frames, length);
  require(GTH_STACK_SAVE_(cb) == 0, "GTH_STACK_SAVE_ failed");
  GTHREAD_LONGJMP_(&master, 1, GTH_NULL_PROCADDR);
}

static void switch_out(GThread_CB cb) {
  static GThread_CB_Template bystander;
  memcpy(cb->StackStart, frames, length);
  bystander = *cb;
  swapper.Occupant = cb;
  GTHREAD_SWITCH_(&bystander, &master, 1, &swapper);
}

static void switch_in(GThread_CB cb) {
  static GThread_CB_Template bystander;
  memset(cb->StackStart, 0, length);
  bystander = *cb;
  GTHREAD_SWITCH_(&bystander, cb, 1, &swapper);
}

static void visit(void (*step)(GThread_CB)) {
  if (GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR) != 0) return;
  memcpy(above, thread.StackOrigin, kMargin);
  GTHREAD_SWAPIN_SETUP_(&thread, (GTH_FUNC)step);
}

static void round_trip(void (*out)(GThread_CB), void (*in)(GThread_CB)) {
  memset(buffer, kUntouched, sizeof buffer);
  require(GTHREAD_INITIATE_(&thread, &master, area(), length, GTS_SWAPPED, check_and_leave, NULL, 0,
                            GTH_NULL_PROCADDR) == GT_OK,
          "GTHREAD_INITIATE_ failed");
  thread.StackStart -= length;
  thread.StackUsed = length;
  visit(out);
  check_area();
  visit(in);
  GTHREAD_TERMINATE_(&thread);
}

int main(void) {
  memset(untouched, kUntouched, sizeof untouched);
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &master);
  GTHREAD_SWAPAREA_INVALIDATE(&master);
  GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR);
  GTHREAD_ORIGIN_SET_MOD_(&master, 32 << 10, 0);
  for (length = 16; length <= kLongest; length += 16, ++lengths) {
    for (int i = 0; i < length; ++i) frames[i] = (char)rand();
    for (offset = 0; offset < 64; offset += 4) {
      round_trip(save_and_leave, swap_in);
      round_trip(switch_out, switch_in);
    }
  }
  printf("%d lengths, %llu bytes fused\n", lengths, (unsigned long long)swapper.BytesCopied);
  return 0;
}
