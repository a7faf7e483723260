#include "tests/threadimp/personality/syncrun/macro_forms.h"

#include "C-kern/api/task/syncthread.h"
#include "C-kern/konfig.h"

syncrun_t forms_srun = syncrun_FREE;
syncevent_t forms_event = syncevent_FREE;
syncwlist_t forms_list = syncwlist_FREE;
char forms_log[64];

static void say(int number) {
  const size_t length = strlen(forms_log);
  snprintf(forms_log + length, sizeof(forms_log) - length, "%d ", number);
}

static int exit_with_argument(syncthread_t* self, uint32_t signal) {
  if (signal == syncthread_signal_INIT) {
    setstate_syncthread(self, *(void**)state_syncthread(self));
    return 0;
  }
  exitthread_syncrun(&forms_srun, (int)(intptr_t)state_syncthread(self));
}

static void start_child(intptr_t code) {
  void* buffer = NULL;
  if (startthread2_syncrun(&forms_srun, exit_with_argument, sizeof(code), &buffer)) abort();
  memcpy(buffer, &code, sizeof(code));
}

int await_in_every_form(syncthread_t* self, uint32_t signal) {
  int* kept = state_syncthread(self);
  handlesignal_syncthread(signal, continuelabel_syncrun(&forms_srun), ONINIT, ONINIT, ONABORT);
ONINIT:
  start_child(1);
  int err = waitforexit_syncrun(&forms_srun);
  say(err);

  start_child(2);
  *kept = waitforexit_syncrun(&forms_srun);
  say(*kept);

  start_child(3);
  if (0 != waitforexit_syncrun(&forms_srun)) say(retcode_syncrun(&forms_srun));

  for (*kept = 4; *kept < 6; ++*kept) {
    start_child(*kept);
    say(waitforexit_syncrun(&forms_srun));
  }

  start_child(-5); /* Only the last one started is awaited. */
  start_child(6);
  *(int*)state_syncthread(self) = waitforexit_syncrun(&forms_srun);
  say(*kept);
  exitthread_syncrun(&forms_srun, 0);
ONABORT:
  say(-1);
  return 0;
}

int wait_in_expressions(syncthread_t* self, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&forms_srun), ONINIT, ONINIT, ONABORT);
ONINIT:
  state_syncthread(self) ? (void)0 : waitforevent_syncrun(&forms_srun, &forms_event);
  say(1);
  waitforlist_syncrun(&forms_srun, &forms_list), say(2);
  exitthread_syncrun(&forms_srun, 0);
ONABORT:
  say(-1);
  return 0;
}

int step_by_labels(syncthread_t* self, uint32_t signal) {
  handlesignal_syncthread(signal, continuelabel_syncrun(&forms_srun), ONINIT, ONRUN, ONABORT);
ONRUN:
  continue_syncthread(self);
ONINIT:
  say(1);
  setcontinuelabel_syncthread(self, SECOND);
  return 0;
SECOND:
  say(2);
  setcontinuelabel_syncthread(self, THIRD);
  return 0;
THIRD:
  say(3);
  abortthread_syncrun(&forms_srun);
ONABORT:
  say(-1);
  return 0;
}

int report_label(syncthread_t* self, uint32_t signal) {
  setcontinuelabel_syncthread(self, ONWAKEUP);
  handlesignal_syncthread(signal, state_syncthread(self), ONINIT, ONRUN, ONABORT);
ONINIT:
  return syncthread_signal_INIT;
ONRUN:
  return syncthread_signal_NULL;
ONWAKEUP:
  return syncthread_signal_WAKEUP;
ONABORT:
  return syncthread_signal_ABORT;
}
