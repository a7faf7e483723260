/* GNU C threads that use the macros in the ways that old programs do. They run on the instance
 * `forms_srun`, and append what they see to `forms_log`. */

#ifndef TESTS_THREADIMP_PERSONALITY_SYNCRUN_MACRO_FORMS_H_
#define TESTS_THREADIMP_PERSONALITY_SYNCRUN_MACRO_FORMS_H_

#include "C-kern/api/task/syncrun.h"
#include "C-kern/api/task/syncwait.h"

#ifdef __cplusplus
extern "C" {
#endif

extern syncrun_t forms_srun;
extern syncevent_t forms_event;
extern syncwlist_t forms_list;
extern char forms_log[64];

/* Awaits children in an initialiser, an assignment, a condition, a loop and an argument. */
int await_in_every_form(syncthread_t* self, uint32_t signal);
/* Waits for the event and then the list, as operands. */
int wait_in_expressions(syncthread_t* self, uint32_t signal);
/* Never waits; keeps its place in its state. */
int step_by_labels(syncthread_t* self, uint32_t signal);
/* Returns the signal whose label it reached. */
int report_label(syncthread_t* self, uint32_t signal);

#ifdef __cplusplus
}
#endif

#endif /* TESTS_THREADIMP_PERSONALITY_SYNCRUN_MACRO_FORMS_H_ */
