/* A C client of the primitives. Its threads take turns, each at ever different depths, in any of
 * the white paper's arrangements, and check their frames whenever they are resumed. */

#ifndef TESTS_GTHREAD_ARRANGEMENT_H_
#define TESTS_GTHREAD_ARRANGEMENT_H_

#ifdef __cplusplus
extern "C" {
#endif

enum { kThreads = 4 };

typedef enum { kMaster, kPeer } Protocol;
typedef enum { kDocumented, kFused, kBothByTurns } Calls;
typedef enum { kLibraryCopies, kClientCopies } Copier;

typedef struct {
  Protocol protocol;
  int swaptions[kThreads];
  Calls calls;
  Copier copier;
} Arrangement;

typedef struct {
  int turns;         /* Taken by the threads, in the right order */
  int ended;         /* Threads that reached their FinalProc */
  int errors;        /* Damaged frames, turns out of order and calls that failed */
  int stacks;        /* Different addresses at which the threads' first frames lay */
  int on_main_stack; /* Threads whose first frame lay just below the swap origin */
} Tally;

Tally run_arrangement(Arrangement arrangement, int rounds);

#ifdef __cplusplus
}
#endif

#endif /* TESTS_GTHREAD_ARRANGEMENT_H_ */
