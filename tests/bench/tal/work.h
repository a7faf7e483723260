/* The work of work.tal and yielder.tal, and the same in plain C. */

#ifndef TESTS_BENCH_TAL_WORK_H_
#define TESTS_BENCH_TAL_WORK_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum Kind { kSetUp, kArrays, kRecords, kMoves, kScans };
enum { kItems = 200 };

/* Each goes once over `count` items, and returns a checksum. */
int32_t c_work(int16_t kind, int16_t count);
int32_t untrapped_work(int16_t kind, int16_t count);
int32_t trapped_work(int16_t kind, int16_t count);
int32_t old_work(int16_t kind, int16_t count);

/* Threads that yield so many times. */
void c_yielder(intptr_t times, intptr_t b, intptr_t c);
void tal_yielder(intptr_t times, intptr_t b, intptr_t c);

#ifdef __cplusplus
}
#endif

#endif /* TESTS_BENCH_TAL_WORK_H_ */
