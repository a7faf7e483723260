/* The job: numbers flow down a line of stages. Each stage has a thread, and room for one number. */

#ifndef SAMPLES_THREE_WAYS_PIPELINE_H_
#define SAMPLES_THREE_WAYS_PIPELINE_H_

#include <stdbool.h>
#include <stdint.h>
#include <syncrun_bridge.h>

/* The first stage's input is a source that is never empty once it is opened, and the last stage's
 * output is a sink that is never full. */
typedef struct Stage {
  uint64_t input;
  long remaining;
  bool full;
  bool is_end; /* The first stage, or the sink after the last. */
  union {
    ThreadImp* thread;
    syncevent_t event;
  };
} Stage;

static inline bool can_pass_on(const Stage* stage) { return stage->full && !stage[1].full; }

static inline void pass_on(Stage* stage) {
  Stage* next = stage + 1;
  const uint64_t output = (stage->input * 3) + 1;
  next->input = next->is_end ? next->input + output : output;
  next->full = !next->is_end;
  stage->full = stage->is_end;
  ++stage->input;
  --stage->remaining;
}

/* One way to give the stages threads. The functions that return int give 0 or an errno value. */
typedef struct Way {
  const char* name;
  int (*start)(Stage* stage);
  void (*run_until_all_wait)(void);
  void (*wake)(Stage* stage);
  int (*run_to_end)(void);
} Way;

extern const Way static_way, swapped_way, stackless_way;

#endif /* SAMPLES_THREE_WAYS_PIPELINE_H_ */
