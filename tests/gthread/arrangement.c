#include "tests/gthread/arrangement.h"

#include <gthread.h>
#include <kmem.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { kMain = kThreads, kStackBytes = 96 << 10, kPieceBytes = 200, kPieces = 32, kWords = 11 };

typedef struct {
  GThread_CB_Template cb;
  void* segment;
  char (*pieces)[2 * kPieceBytes]; /* Only the first half of each is used. */
  uintptr_t first_frame;
} Thread;

static _Thread_local struct {
  Arrangement plan;
  Thread threads[kThreads + 1];
  GThread_Swapper swapper;
  GThread_CB running;
  int rounds, switches;
  Tally tally;
} world;

static GThread_CB block(int id) { return &world.threads[id].cb; }

static void expect(bool holds) { world.tally.errors += !holds; }

static bool is_swapped(GThread_CB cb) {
  return cb == block(kMain) ? GTHREAD_SWAPAREA_VALID(cb) : !GTHREAD_STATIC(cb);
}

static void copy_pieces(GThread_CB cb, bool out) {
  char(*piece)[2 * kPieceBytes] = ((Thread*)cb)->pieces;
  for (int at = 0; at < cb->StackUsed; at += kPieceBytes, ++piece) {
    const int bytes = cb->StackUsed - at < kPieceBytes ? cb->StackUsed - at : kPieceBytes;
    memcpy(out ? *piece : cb->StackStart + at, out ? cb->StackStart + at : *piece, bytes);
  }
}

static void fit_area(GThread_CB cb, GThread_Swapper* swapper) {
  (void)swapper;
  free(GTH_ALLOCATED_BASE_(cb));
  expect(GTH_SET_ALLOCATION_(cb, malloc(GTH_STACK_USED_(cb)), GTH_STACK_USED_(cb)) == 0);
}

static void save(GThread_CB cb) {
  if (((Thread*)cb)->pieces != NULL) {
    expect(GTH_STACK_SAVE_(cb) != 0 && cb->StackUsed <= kPieces * kPieceBytes);
    copy_pieces(cb, true);
    return;
  }
  if (GTH_STACK_USED_(cb) > GTH_ALLOCATED_SIZE_(cb)) fit_area(cb, NULL);
  if (world.plan.copier == kClientCopies) {
    memcpy(cb->SwapArea, cb->StackStart, cb->StackUsed);
  } else {
    expect(GTH_STACK_SAVE_(cb) == 0);
  }
}

static void callee(void) { expect(GTH_STACK_USED_(world.running) < kStackBytes); }

static void swap_in(GThread_CB cb) {
  if (((Thread*)cb)->pieces != NULL) {
    expect(GTH_STACK_RESTORE_(cb) != 0);
    copy_pieces(cb, false);
  } else if (world.plan.copier == kClientCopies) {
    memcpy(cb->StackStart, cb->SwapArea, cb->StackUsed);
  } else {
    expect(GTH_STACK_RESTORE_(cb) == 0);
  }
  world.swapper.Occupant = cb;
  GTHREAD_LONGJMP_(cb, world.switches, world.switches % 2 ? callee : GTH_NULL_PROCADDR);
}

static int32 suspend(GThread_CB cb) {
  if (GTHREAD_STATIC(cb)) expect(GTH_STACK_CHECK_THREAD2_(cb, 0, 0) == 0);
  if (world.swapper.Occupant != NULL) save(world.swapper.Occupant);
  world.swapper.Occupant = NULL;
  if (is_swapped(world.running)) GTHREAD_SWAPIN_SETUP_(world.running, (GTH_FUNC)swap_in);
  GTHREAD_LONGJMP_(world.running, world.switches, GTH_NULL_PROCADDR);
}

static bool should_fuse(GThread_CB from, GThread_CB to) {
  if (world.plan.calls != kBothByTurns) return world.plan.calls == kFused;
  /* Only the fused switch leads from a static thread to a swapped one. */
  return world.switches % 3 == 0 || (GTHREAD_STATIC(from) && is_swapped(to));
}

static void switch_to(int id) {
  GThread_CB from = world.running;
  world.running = block(id);
  ++world.switches;
  const int32 value = should_fuse(from, block(id))
                          ? GTHREAD_SWITCH_(from, block(id), world.switches, &world.swapper)
                          : GTHREAD_SETJMP_(from, (GTH_FUNC)suspend);
  expect(value == world.switches && world.running == from);
}

static void pass(int id) {
  switch_to(world.plan.protocol == kPeer ? (id + 1) % (kMain + 1) : kMain);
}

static __attribute__((noinline)) void pass_from_depth(int id, int depth, int salt) {
  volatile int words[kWords];
  volatile int* volatile own = words;
  for (int i = 0; i < kWords; ++i) words[i] = salt + (id * 1000) + (depth * kWords) + i;
  if (depth > 0) {
    pass_from_depth(id, depth - 1, salt);
  } else {
    pass(id);
  }
  for (int i = 0; i < kWords; ++i) expect(own[i] == salt + (id * 1000) + (depth * kWords) + i);
}

static void take_turns(int32 id) {
  world.threads[id].first_frame = (uintptr_t)__builtin_dwarf_cfa();
  for (int round = 0; round < world.rounds; ++round) {
    expect(world.tally.turns++ == (round * kThreads) + id);
    pass_from_depth(id, ((round * 7) + (id * 3)) % 11, round);
  }
}

static void finish(GThread_CB cb) {
  ++world.tally.ended;
  pass((int)((Thread*)cb - world.threads));
}

static void create(int32 id) {
  Thread* thread = &world.threads[id];
  const int swaptions = world.plan.swaptions[id];
  unsigned int length = swaptions & GTS_SWAPPED ? 16 : kStackBytes;
  void* start = NULL;
  if (swaptions & GTS_PROTECTED) {
    expect(STACK_ALLOCATE_(&length, 0, &thread->segment, ST_NONE) == 0);
    start = thread->segment;
  } else if (swaptions & GTS_DISCONTIGUOUS) {
    start = thread->pieces = malloc(kPieces * sizeof *thread->pieces);
  } else {
    start = malloc(length);
  }
  expect(GTHREAD_INITIATE_(block(id), block(kMain), start, length, swaptions, (GTH_FUNC)take_turns,
                           &id, sizeof id, (GTH_FUNC)finish) == GT_OK);
}

static void dispose(int id) {
  Thread* thread = &world.threads[id];
  world.tally.stacks += id == 0 || thread->first_frame != world.threads[0].first_frame;
  world.tally.on_main_stack += (uintptr_t)block(kMain)->StackOrigin - thread->first_frame <= 64;
  void* area = thread->pieces != NULL ? thread->pieces : GTH_ALLOCATED_BASE_(block(id));
  expect(GTHREAD_TERMINATE_(block(id)) == GT_OK);
  if (thread->segment != NULL) {
    expect(STACK_DEALLOCATE_(area) == 0);
  } else {
    free(area);
  }
}

static void drive(void) {
  for (int round = 0; round <= world.rounds; ++round) {
    if (world.plan.protocol == kPeer) {
      pass_from_depth(kMain, round % 5, round);
    } else {
      for (int id = 0; id < kThreads; ++id) switch_to(id);
    }
  }
}

static void set_up_main(void) {
  int swapped = 0;
  for (int id = 0; id < kThreads; ++id) swapped += world.plan.swaptions[id] & GTS_SWAPPED;
  if (swapped > 0 && world.plan.protocol == kPeer) {
    expect(GTH_SET_ALLOCATION_(block(kMain), malloc(16), 16) == 0);
    /* The fused switch must see for itself that the main thread is in the way. */
    if (world.plan.calls != kFused || swapped < kThreads) world.swapper.Occupant = block(kMain);
  } else if (swapped > 0 && world.plan.calls != kFused) {
    GTHREAD_SWAPAREA_INVALIDATE(block(kMain));
  }
  world.running = block(kMain);
  world.swapper.Resize = fit_area;
}

Tally run_arrangement(Arrangement arrangement, int rounds) {
  memset(&world, 0, sizeof world);
  world.plan = arrangement;
  world.rounds = rounds;
  expect(GTHREAD_INITIALIZE_(GTHREAD_VERSION, block(kMain)) == GT_OK);
  GTHREAD_SETJMP_(block(kMain), GTH_NULL_PROCADDR);
  expect(GTHREAD_ORIGIN_SET_MOD_(block(kMain), world.plan.protocol == kMaster ? 1024 : 0,
                                 GTHREAD_DEFAULT_VALUE) == GT_OK);
  set_up_main();
  for (int id = 0; id < kThreads; ++id) create(id);
  drive();
  for (int id = 0; id < kThreads; ++id) dispose(id);
  free(GTH_ALLOCATED_BASE_(block(kMain)));
  return world.tally;
}
