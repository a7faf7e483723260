// What each function and macro promises, misuse included.

#include <pthread.h>

#include <boost/test/unit_test.hpp>
#include <functional>

#include "C-kern/konfig.h"
#include "tests/threadimp/personality/syncrun/allocations.h"
#include "tests/threadimp/personality/syncrun/macro_forms.h"
#include "tests/threadimp/personality/syncrun/play.h"

namespace {

using Body = std::function<void(uint32_t signal)>;

// Starts a thread that calls `body`, which must outlive it.
int start(syncrun_t* srun, Body& body) {
  const syncrun_f call_body = [](syncthread_t* self, uint32_t signal) {
    (*static_cast<Body*>(state_syncthread(self)))(signal);
    return 0;
  };
  return startthread_syncrun(srun, call_body, &body);
}

// Runs a pass in which a new thread does `first_call`, and returns the signals that it gets.
std::string signals_after(Scene& scene, const std::function<void()>& first_call) {
  static std::string signals;
  static Body body;
  signals.clear();
  body = [first_call](uint32_t signal) {
    signals += "RWIA"[signal];
    if (signal == syncthread_signal_INIT) first_call();
  };
  start(&scene.srun, body);
  scene.passes();
  return signals;
}

std::string lengths(const syncrun_t& srun) {
  std::string text;
  for (const syncqueue_t& queue : srun.queues) text += std::to_string(len_syncqueue(&queue));
  return text;
}

BOOST_AUTO_TEST_CASE(an_instance_is_free_until_it_has_a_thread) {
  syncrun_t srun;
  memset(&srun, 0xFF, sizeof(srun));
  const auto blocks = allocations::live();
  BOOST_CHECK_EQUAL(init_syncrun(&srun) + runall_syncrun(&srun) + abortall_syncrun(&srun), 0);
  BOOST_CHECK(isfree_syncrun(&srun));
  Body body = [&srun](uint32_t) { setstateexit_syncrun(&srun); };
  BOOST_CHECK_EQUAL(start(&srun, body), 0);
  BOOST_CHECK(!isfree_syncrun(&srun) && srun.running.laststarted);
  runall_syncrun(&srun);
  BOOST_CHECK(isfree_syncrun(&srun));
  BOOST_CHECK_EQUAL(allocations::live(), blocks);
}

BOOST_AUTO_TEST_CASE(free_calls_nobody_and_clears_events) {
  Scene scene("abp", {"a:e", "b:l", "p:sc c"});
  scene.passes();
  perform(&scene, {kStart, 'z' - 'a'});
  BOOST_CHECK_EQUAL(lengths(scene.srun), "1013010");
  BOOST_CHECK_EQUAL(scene.calls_of(free_syncrun), "");
  BOOST_CHECK_EQUAL(scene.calls_of(free_syncrun), "");
  BOOST_CHECK(isfree_syncrun(&scene.srun) && isfree_syncevent(&scene.events[0]));
  BOOST_CHECK_EQUAL(signalall_syncrun(&scene.srun, &scene.lists[0]), EINVAL);
  BOOST_CHECK_EQUAL(free_syncwlist(&scene.lists[0], &scene.srun.queues[5]), EINVAL);
}

BOOST_AUTO_TEST_CASE(the_queues_show_where_threads_are) {
  Scene scene("rpqw", {"p:sc c", "q:sd c", "d:l", "w:e"});
  BOOST_CHECK_EQUAL(lengths(scene.srun), "4000000");
  scene.passes();
  BOOST_CHECK_EQUAL(lengths(scene.srun), "0113110");
  const syncwait_t* wait = waiting_syncevent(&scene.events[0]);
  BOOST_CHECK(wait->event == &scene.events[0] && wait->continuelabel);
  BOOST_CHECK(wait->thread.state == &scene.cast['w' - 'a']);

  perform(&scene, {kSignalEvent, 0});
  perform(&scene, {kSignalAll, 0});
  BOOST_CHECK_EQUAL(lengths(scene.srun), "0113111");
  BOOST_CHECK_EQUAL(len_syncwlist(&scene.srun.wakeup_list), 1);
  BOOST_CHECK(isfree_syncevent(&scene.events[0]) && isempty_syncwlist(&scene.lists[0]));
  BOOST_CHECK(scene.calls.empty());
}

BOOST_AUTO_TEST_CASE(the_fields_describe_the_call) {
  Scene scene("", {});
  syncrun_t& srun = scene.srun;
  signals_after(scene, [&] {
    BOOST_CHECK(srun.running.thread && !srun.running.laststarted);
    BOOST_CHECK(srun.running.state == syncrun_state_CONTINUE);
    setstatewait_syncrun(&srun, &scene.events[0], &scene);
    BOOST_CHECK(srun.running.state == syncrun_state_WAIT && isfree_syncevent(&scene.events[0]));
    BOOST_CHECK(!srun.waitinfo.wlist && srun.waitinfo.event == &scene.events[0]);
    BOOST_CHECK(srun.waitinfo.continuelabel == &scene);
  });
  BOOST_CHECK(!srun.running.thread && iswaiting_syncevent(&scene.events[0]));
  signals_after(scene, [&] {
    setstatewaitlist_syncrun(&srun, &scene.lists[0], &scene);
    BOOST_CHECK(srun.waitinfo.wlist == &scene.lists[0] && srun.waitinfo.event);
    BOOST_CHECK_EQUAL(len_syncwlist(&scene.lists[0]), 1);
  });
}

BOOST_AUTO_TEST_CASE(argument_buffers_of_every_size_last_through_the_abort_call) {
  static syncrun_t srun = syncrun_FREE;
  static int intact_calls = 0;
  const syncrun_f check = [](syncthread_t* self, uint32_t) {
    const int size = intact_calls / 2;
    const auto* bytes = static_cast<const uint8_t*>(state_syncthread(self));
    const bool aligned = reinterpret_cast<uintptr_t>(bytes) % alignof(void*) == 0;
    if (aligned && srun.running.thread == self && std::count(bytes, bytes + size, size) == size) {
      ++intact_calls;
    }
    abortthread_syncrun(&srun);
  };
  for (int size = 0; size < 256; ++size) {
    void* buffer = nullptr;
    BOOST_REQUIRE_EQUAL(startthread2_syncrun(&srun, check, size, &buffer), 0);
    memset(buffer, size, size);
  }
  runall_syncrun(&srun);
  BOOST_CHECK_EQUAL(intact_calls, 2 * 256);
}

BOOST_AUTO_TEST_CASE(a_protocol_error_aborts_only_the_offender) {
  Scene other("o", {"o:l"});
  other.passes();
  Scene scene("ab", {"a:e0", "b:l0"});
  scene.passes();
  syncrun_t* srun = &scene.srun;
  const auto exit = [&] { setstateexit_syncrun(srun); };
  const auto abort = [&] { setstateabort_syncrun(srun); };
  const auto wait = [&] { setstatewait_syncrun(srun, &scene.events[1], nullptr); };
  const auto enlist = [&] { setstatewaitlist_syncrun(srun, &scene.lists[0], nullptr); };
  std::vector<std::function<void()>> errors = {exit, abort, wait, enlist};
  for (const auto& first : errors) {
    for (const auto& second : errors) {
      BOOST_CHECK_EQUAL(signals_after(scene, [&] { first(), second(); }), "IA");
    }
  }
  errors = {[&] { setstatewait_syncrun(srun, nullptr, nullptr); },
            [&] { setstatewait_syncrun(srun, &scene.events[0], nullptr); },
            [&] { setstatewaitlist_syncrun(srun, nullptr, nullptr); },
            [&] { setstatewaitlist_syncrun(srun, &other.lists[0], nullptr); }};
  for (const auto& error : errors) BOOST_CHECK_EQUAL(signals_after(scene, error), "IA");

  BOOST_CHECK_EQUAL(lengths(scene.srun), "0002010");
  BOOST_CHECK(isfree_syncevent(&scene.events[1]) && len_syncwlist(&other.lists[0]) == 1);
  perform(&scene, {kSignalEvent, 0});
  perform(&scene, {kSignalAll, 0});
  BOOST_CHECK_EQUAL(scene.passes(), "b:W a:W");
}

BOOST_AUTO_TEST_CASE(a_list_may_change_between_enlisting_and_returning) {
  Scene scene("", {});
  syncrun_t* srun = &scene.srun;
  const auto enlist_and = [&](const std::function<void()>& change, bool abort) {
    return signals_after(scene, [&] {
      setstatewaitlist_syncrun(srun, &scene.lists[0], nullptr);
      change();
      if (abort) setstateabort_syncrun(srun);
    });
  };
  const auto signal = [&] { signalall_syncrun(srun, &scene.lists[0]); };
  const auto move = [&] { initmove_syncwlist(&scene.lists[1], &scene.lists[0]); };
  const auto free = [&] { free_syncwlist(&scene.lists[0], &srun->queues[5]); };
  BOOST_CHECK_EQUAL(enlist_and(signal, true), "IA");
  BOOST_CHECK_EQUAL(enlist_and(move, true), "IA");
  BOOST_CHECK_EQUAL(enlist_and(free, false), "IA");
  BOOST_CHECK(isfree_syncrun(srun) && isempty_syncwlist(&scene.lists[1]));
  BOOST_CHECK_EQUAL(enlist_and(signal, false), "IW");
}

BOOST_AUTO_TEST_CASE(the_abort_call_cannot_save_the_thread) {
  Scene scene("", {});
  int calls = 0;
  Body body = [&](uint32_t signal) {
    ++calls;
    if (signal == syncthread_signal_INIT) setstateabort_syncrun(&scene.srun);
    setstatewaitlist_syncrun(&scene.srun, &scene.lists[0], nullptr);
  };
  start(&scene.srun, body);
  scene.passes(2);
  BOOST_CHECK_EQUAL(calls, 2);
  BOOST_CHECK(isfree_syncrun(&scene.srun) && isempty_syncwlist(&scene.lists[0]));
}

BOOST_AUTO_TEST_CASE(a_thread_that_drops_its_function_is_removed) {
  Scene scene("a", {});
  BOOST_CHECK_EQUAL(signals_after(scene, [&] { free_syncthread(scene.srun.running.thread); }), "I");
  BOOST_CHECK_EQUAL(scene.passes(), "a:R");
  BOOST_CHECK_EQUAL(lengths(scene.srun), "0100000");
}

BOOST_AUTO_TEST_CASE(einval_changes_nothing) {
  Scene scene("ab", {"a:e", "b:l"});
  Scene other("ab", {"a:e", "b:l"});
  scene.passes();
  other.passes();
  syncrun_t* srun = &scene.srun;
  syncevent_t copy = scene.events[0];
  syncwait_t forged_wait = {syncthread_FREE, nullptr, nullptr};
  syncevent_t forged = syncevent_INIT(&forged_wait);
  forged_wait.event = &forged;
  for (syncevent_t* event :
       {&other.events[0], &copy, &forged, static_cast<syncevent_t*>(nullptr)}) {
    BOOST_CHECK_EQUAL(signalevent_syncrun(srun, event), EINVAL);
  }
  BOOST_CHECK_EQUAL(signalfirst_syncrun(srun, &other.lists[0]), EINVAL);
  BOOST_CHECK_EQUAL(signalall_syncrun(srun, &other.lists[0]), EINVAL);
  BOOST_CHECK_EQUAL(signalall_syncrun(srun, nullptr), EINVAL);
  BOOST_CHECK_EQUAL(free_syncwlist(&other.lists[0], &srun->queues[5]), EINVAL);
  BOOST_CHECK_EQUAL(free_syncwlist(&scene.lists[0], &srun->queues[3]), EINVAL);
  BOOST_CHECK_EQUAL(startthread_syncrun(srun, nullptr, nullptr), EINVAL);
  BOOST_CHECK_EQUAL(startthread2_syncrun(srun, report_label, 1, nullptr), EINVAL);
  for (Scene* each : {&scene, &other}) {
    BOOST_CHECK_EQUAL(lengths(each->srun), "0002010");
    BOOST_CHECK_EQUAL(perform(each, {kSignalEvent, 0}) + perform(each, {kSignalFirst, 0}), 0);
    BOOST_CHECK_EQUAL(each->passes(), "b:W a:W");
  }
}

BOOST_AUTO_TEST_CASE(enomem_leaves_the_instance_usable) {
  Scene scene("", {});
  for (const size_t granted : {0, 1}) {
    int error = 0;
    {
      const allocations::Shortage shortage(granted);
      error = perform(&scene, {kStart, 0});
    }
    BOOST_CHECK(error == ENOMEM && isfree_syncrun(&scene.srun));
  }
  BOOST_CHECK_EQUAL(perform(&scene, {kStart, 0}), 0);
  BOOST_CHECK_EQUAL(scene.passes(), "a:I");
}

BOOST_AUTO_TEST_CASE(a_refused_nested_call_keeps_the_callers_state) {
  Scene scene("", {});
  Scene inner("a", {});
  const std::string signals = signals_after(scene, [&] {
    setstatewait_syncrun(&scene.srun, &scene.events[0], nullptr);
    for (auto* call : {runall_syncrun, runall_syncrun, abortall_syncrun, free_syncrun}) {
      BOOST_CHECK_EQUAL(call(&scene.srun), EINPROGRESS);
    }
    BOOST_CHECK_EQUAL(inner.passes(2), "a:I / a:R");
  });
  BOOST_CHECK(signals == "I" && iswaiting_syncevent(&scene.events[0]));
}

BOOST_AUTO_TEST_CASE(abortall_keeps_started_threads_and_the_instance) {
  Scene scene("pabc", {"p:e0 sk c", "a:e1", "b:l0", "c:l0", "k:l0 x"});
  scene.passes();
  perform(&scene, {kSignalEvent, 0});
  BOOST_CHECK_EQUAL(scene.passes(), "p:W");
  perform(&scene, {kSignalEvent, 1});
  perform(&scene, {kSignalFirst, 0});
  std::string aborted = scene.calls_of(abortall_syncrun);
  std::erase_if(aborted, [](char letter) { return !islower(letter); });
  std::ranges::sort(aborted);
  BOOST_CHECK_EQUAL(aborted, "abcp");
  BOOST_CHECK_EQUAL(lengths(scene.srun), "1000010");

  BOOST_CHECK_EQUAL(scene.passes(), "k:I");
  BOOST_CHECK_EQUAL(lengths(scene.srun), "0001020");
  perform(&scene, {kSignalFirst, 0});
  BOOST_CHECK_EQUAL(scene.passes(), "");
  perform(&scene, {kSignalFirst, 0});
  BOOST_CHECK_EQUAL(scene.passes(), "k:W");
  BOOST_CHECK(isfree_syncrun(&scene.srun));
}

BOOST_AUTO_TEST_CASE(an_abort_call_may_signal_start_and_free) {
  Scene scene("ab", {"a:l0", "b:l1"});
  Body body = [&](uint32_t signal) {
    if (signal != syncthread_signal_ABORT) return;
    BOOST_CHECK_EQUAL(perform(&scene, {kSignalAll, 0}) + perform(&scene, {kStart, 2}), 0);
    BOOST_CHECK_EQUAL(free_syncwlist(&scene.lists[1], &scene.srun.queues[5]), 0);
  };
  start(&scene.srun, body);
  scene.passes();
  BOOST_CHECK_EQUAL(scene.calls_of(abortall_syncrun), "a:A b:A");
  BOOST_CHECK_EQUAL(lengths(scene.srun), "1000000");
}

BOOST_AUTO_TEST_CASE(events_and_lists_move_with_their_waiters) {
  Scene scene("abc", {"a:e", "b:l", "c:l"});
  scene.passes();
  initmove_syncevent(&scene.events[1], &scene.events[0]);
  initmovesafe_syncevent(&scene.events[2], &scene.events[1]);
  initmovesafe_syncevent(&scene.events[0], &scene.events[3]);
  initmove_syncwlist(&scene.lists[1], &scene.lists[0]);
  initmove_syncwlist(&scene.lists[2], &scene.lists[0]);
  BOOST_CHECK(isfree_syncevent(&scene.events[0]));
  BOOST_CHECK(isempty_syncwlist(&scene.lists[0]) && isempty_syncwlist(&scene.lists[2]));
  BOOST_CHECK_EQUAL(perform(&scene, {kSignalEvent, 2}) + perform(&scene, {kSignalAll, 1}), 0);
  BOOST_CHECK_EQUAL(scene.passes(), "b:W c:W a:W");
}

BOOST_AUTO_TEST_CASE(freeing_a_list_wakes_nobody) {
  Scene scene("a", {"a:l"});
  syncwlist_t* list = &scene.lists[0];
  BOOST_CHECK(isfree_syncwlist(list) && isempty_syncwlist(list));
  init_syncwlist(list);
  BOOST_CHECK(!isfree_syncwlist(list) && isempty_syncwlist(list));
  scene.passes();
  BOOST_CHECK_EQUAL(free_syncwlist(list, &scene.srun.queues[5]), 0);
  BOOST_CHECK(isfree_syncwlist(list));
  BOOST_CHECK_EQUAL(scene.passes() + lengths(scene.srun), "0001000");
  BOOST_CHECK_EQUAL(scene.calls_of(abortall_syncrun), "a:A");
}

BOOST_AUTO_TEST_CASE(a_million_parents_unwind_without_recursion) {
  static constexpr int kDepth = 1'000'000;
  static syncrun_t srun = syncrun_FREE;
  static int started = 0;
  static int last_code = 0;
  static const syncrun_f link = [](syncthread_t*, uint32_t signal) {
    if (signal == syncthread_signal_WAKEUP)
      exitthread_syncrun(&srun, last_code = retcode_syncrun(&srun) + 1);
    if (started++ == kDepth) exitthread_syncrun(&srun, 0);
    startthread_syncrun(&srun, link, nullptr);
    setstatewait_syncrun(&srun, srun.running.laststarted, nullptr);
    return 0;
  };
  startthread_syncrun(&srun, link, nullptr);
  runall_syncrun(&srun);
  BOOST_CHECK_EQUAL(last_code, kDepth);
  BOOST_CHECK(isfree_syncrun(&srun));
}

BOOST_AUTO_TEST_CASE(each_kernel_thread_has_an_instance) {
  const auto blocks = allocations::live();
  const auto leave_a_thread = [](void*) -> void* {
    startthread_syncrun(syncrun_maincontext(), report_label, nullptr);
    return leninitqueue_syncrun(syncrun_maincontext()) == 1 ? syncrun_maincontext() : nullptr;
  };
  pthread_t thread{};
  void* theirs = nullptr;
  BOOST_REQUIRE_EQUAL(pthread_create(&thread, nullptr, leave_a_thread, nullptr), 0);
  pthread_join(thread, &theirs);
  BOOST_CHECK_EQUAL(allocations::live(), blocks);
  BOOST_CHECK(theirs && theirs != syncrun_maincontext() && isfree_syncrun(syncrun_maincontext()));
}

BOOST_AUTO_TEST_CASE(the_self_test_passes) { BOOST_CHECK_EQUAL(unittest_task_syncrun(), 0); }

std::string log_of(syncrun_f thread, void* state) {
  forms_log[0] = '\0';
  startthread_syncrun(&forms_srun, thread, state);
  for (int pass = 0; pass < 20; ++pass) {
    signalevent_syncrun(&forms_srun, &forms_event);
    signalall_syncrun(&forms_srun, &forms_list);
    runall_syncrun(&forms_srun);
  }
  BOOST_CHECK(isfree_syncrun(&forms_srun));
  return forms_log;
}

BOOST_AUTO_TEST_CASE(the_macros_resume_in_every_form) {
  int kept = 0;
  BOOST_CHECK_EQUAL(log_of(await_in_every_form, &kept), "1 2 3 4 5 6 ");
  BOOST_CHECK_EQUAL(log_of(wait_in_expressions, nullptr), "1 2 ");
  BOOST_CHECK_EQUAL(log_of(step_by_labels, nullptr), "1 2 3 -1 ");
}

BOOST_AUTO_TEST_CASE(each_signal_reaches_its_label) {
  syncthread_t thread = syncthread_INIT(report_label, nullptr);
  BOOST_CHECK_EQUAL(callrun_syncthread(&thread), 0);
  BOOST_CHECK_EQUAL(callwakeup_syncthread(&thread), 1);
  BOOST_CHECK_EQUAL(callinit_syncthread(&thread), 2);
  BOOST_CHECK_EQUAL(callabort_syncthread(&thread), 3);
  BOOST_CHECK_EQUAL(report_label(&thread, 99), 3);
  BOOST_CHECK(!isfree_syncthread(&thread));
  free_syncthread(&thread);
  BOOST_CHECK(isfree_syncthread(&thread));
}

}  // namespace
