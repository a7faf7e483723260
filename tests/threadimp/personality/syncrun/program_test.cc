// Whole programs: known sequences of calls, random programs against the model, and lack of memory.

#include <boost/test/unit_test.hpp>
#include <random>
#include <tuple>

#include "tests/threadimp/personality/syncrun/allocations.h"
#include "tests/threadimp/personality/syncrun/model.h"
#include "tests/threadimp/personality/syncrun/play.h"

namespace {

BOOST_AUTO_TEST_SUITE(scenarios)

BOOST_AUTO_TEST_CASE(threads_yield_and_exit) {
  Scene scene("ab", {"a:y x", "b:y y x"});
  BOOST_CHECK_EQUAL(scene.passes(3), "a:I b:I / a:R b:R / b:R");
  BOOST_CHECK(isfree_syncrun(&scene.srun));
}

BOOST_AUTO_TEST_CASE(the_last_thread_fills_a_gap) {
  BOOST_CHECK_EQUAL(Scene("abcd", {"a:y x"}).passes(3),
                    "a:I b:I c:I d:I / a:R b:R c:R d:R / d:R b:R c:R");
}

BOOST_AUTO_TEST_CASE(the_first_gap_gets_the_last_survivor) {
  Scene scene("abcde", {"a:y x", "b:y x"});
  scene.passes(2);
  BOOST_CHECK_EQUAL(scene.passes(), "e:R d:R c:R");
}

BOOST_AUTO_TEST_CASE(a_child_starts_in_its_parents_pass) {
  BOOST_CHECK_EQUAL(Scene("pz", {"p:sc c", "c:x7"}).passes(), "p:I z:I c:I p:W(7)");
}

BOOST_AUTO_TEST_CASE(an_awaited_child_runs_after_the_others) {
  BOOST_CHECK_EQUAL(Scene("pz", {"p:sc c", "c:y x7"}).passes(3),
                    "p:I z:I c:I / z:R c:R p:W(7) / z:R p:R");
}

BOOST_AUTO_TEST_CASE(exit_codes_climb_the_chain) {
  BOOST_CHECK_EQUAL(Scene("g", {"g:sp c", "p:sc c x7", "c:y !"}).passes(2),
                    "g:I p:I c:I / c:R c:A p:W(-1) g:W(7)");
}

BOOST_AUTO_TEST_CASE(lists_wake_before_events) {
  BOOST_CHECK_EQUAL(Scene("els", {"e:e", "l:l", "s:E F"}).passes(), "e:I l:I s:I l:W e:W");
}

BOOST_AUTO_TEST_CASE(a_signal_from_a_woken_thread_waits_for_the_next_pass) {
  Scene scene("ab", {"a:e0 E1 x", "b:e1"});
  BOOST_CHECK_EQUAL(scene.passes(), "a:I b:I");
  BOOST_CHECK_EQUAL(signalevent_syncrun(&scene.srun, &scene.events[0]), 0);
  BOOST_CHECK_EQUAL(scene.passes(2), "a:W / b:W");
}

BOOST_AUTO_TEST_CASE(a_signal_with_no_waiter_is_lost) {
  Scene scene("se", {"s:E x", "e:e"});
  BOOST_CHECK_EQUAL(scene.passes(2), "s:I e:I / ");
  BOOST_CHECK_EQUAL(lenwaitqueue_syncrun(&scene.srun), 1);
}

BOOST_AUTO_TEST_CASE(a_second_waiter_of_an_event_is_aborted) {
  BOOST_CHECK_EQUAL(Scene("ab", {"a:e", "b:e"}).passes(), "a:I b:I b:A");
}

BOOST_AUTO_TEST_CASE(a_child_of_an_earlier_call_cannot_be_awaited) {
  BOOST_CHECK_EQUAL(Scene("e", {"e:sk y c"}).passes(2), "e:I k:I / e:R e:A k:R");
}

BOOST_AUTO_TEST_CASE(a_list_wakes_in_order) {
  Scene scene("abc", {"a:l", "b:l", "c:l"});
  scene.passes();
  BOOST_CHECK_EQUAL(signalfirst_syncrun(&scene.srun, &scene.lists[0]), 0);
  BOOST_CHECK_EQUAL(scene.passes(), "a:W");
  BOOST_CHECK_EQUAL(signalall_syncrun(&scene.srun, &scene.lists[0]), 0);
  BOOST_CHECK_EQUAL(scene.passes(), "a:R b:W c:W");
}

BOOST_AUTO_TEST_CASE(a_woken_threads_child_starts_in_the_next_pass) {
  Scene scene("p", {"p:e sc c", "c:x"});
  scene.passes();
  BOOST_CHECK_EQUAL(signalevent_syncrun(&scene.srun, &scene.events[0]), 0);
  BOOST_CHECK_EQUAL(scene.passes(2), "p:W / c:I p:W");
}

BOOST_AUTO_TEST_CASE(abortall_goes_queue_by_queue) {
  Scene scene("wpqr", {"w:e", "p:sc c", "q:sd c", "d:l"});
  scene.passes();
  BOOST_CHECK_EQUAL(scene.calls_of(abortall_syncrun), "r:A c:A w:A p:A q:A d:A");
  BOOST_CHECK_EQUAL(len_syncwlist(&scene.lists[0]), 1);
  BOOST_CHECK(isfree_syncevent(&scene.events[0]));
}

BOOST_AUTO_TEST_SUITE_END()

// Numbers come straight from the engine, whose sequence the standard fixes.
class Author {
 public:
  Author(unsigned seed, int actors) : random_(seed), actors_(actors) {}

  int below(int bound) { return static_cast<int>(random_() % bound); }

  Step step(std::string_view actions) {
    const char action = actions[below(static_cast<int>(actions.size()))];
    if (action == kStart) return {action, below(actors_)};
    return {action,
            below(action == kAwaitEvent || action == kSignalEvent ? +kEventCount : +kListCount)};
  }

  std::vector<Script> scripts(std::string_view actions) {
    std::vector<Script> scripts(actors_);
    for (Script& script : scripts) {
      for (int length = below(12); length > 0; --length) {
        const Step next = step(actions);
        if (next.action == kAwaitChild && below(8) > 0) script.push_back(step("s"));
        script.push_back(next);
      }
      if (below(4) > 0) script.push_back(step("x"));
    }
    return scripts;
  }

 private:
  std::mt19937 random_;
  int actors_;
};

constexpr std::string_view kEveryAction = "yyyyyssccccccceelllEEEFFA!?x";

bool same_calls(const std::vector<Call>& left, const std::vector<Call>& right) {
  const auto fields = [](const Call& call) {
    return std::tie(call.actor, call.signal, call.retcode, call.starting, call.running,
                    call.waiting);
  };
  return std::ranges::equal(left, right, {}, fields, fields);
}

bool agrees(const Play& play, const Model& model) {
  size_t entries = model.list_wakeups();
  for (int list = 0; list < kListCount; ++list) {
    if (len_syncwlist(&play.lists[list]) != model.list_length(list)) return false;
    entries += model.list_length(list);
  }
  for (int event = 0; event < kEventCount; ++event) {
    if (iswaiting_syncevent(&play.events[event]) != model.is_awaited(event)) return false;
  }
  return same_calls(play.calls, model.calls) &&
         len_syncwlist(&play.srun.wakeup_list) == model.list_wakeups() &&
         len_syncqueue(&play.srun.queues[5]) == entries &&
         len_syncqueue(&play.srun.queues[6]) == model.event_wakeups();
}

// Ends the play, and returns the actors that did not end exactly once, by an exit or an ABORT call.
size_t actors_lost(Play& play) {
  do {
    runall_syncrun(&play.srun);
    abortall_syncrun(&play.srun);
  } while (leninitqueue_syncrun(&play.srun) > 0);
  for (syncwlist_t& list : play.lists) free_syncwlist(&list, &play.srun.queues[5]);
  for (const Call& call : play.calls) {
    Actor& actor = play.cast[call.actor];
    if (call.signal == syncthread_signal_ABORT && std::exchange(actor.exited, true)) return 1;
  }
  return std::ranges::count_if(play.cast,
                               [](auto& actor) { return actor.started != actor.exited; });
}

void compare_with_model(unsigned seed, int actors, std::string_view actions) {
  BOOST_TEST_INFO_SCOPE("seed " << seed << ", " << actors << " actors");
  Author author(seed, actors);
  const std::vector<Script> scripts = author.scripts(actions);
  Play play(scripts);
  Model model(scripts);
  for (int pass = 0; pass < 16; ++pass) {
    for (int count = pass == 0 ? actors / 2 : author.below(4); count > 0; --count) {
      const Step step = author.step(pass == 0 ? "s" : "ssEEFA");
      perform(&play, step);
      model.perform(step);
    }
    runall_syncrun(&play.srun);
    model.pass();
    if (!agrees(play, model)) BOOST_FAIL("the model differs in pass " << pass);
  }
  BOOST_REQUIRE_EQUAL(actors_lost(play), 0);
  BOOST_REQUIRE(isfree_syncrun(&play.srun));
}

BOOST_AUTO_TEST_CASE(small_random_programs_match_the_model) {
  for (unsigned seed = 0; seed < 400; ++seed) compare_with_model(seed, 30, kEveryAction);
}

BOOST_AUTO_TEST_CASE(programs_of_many_pages_match_the_model) {
  compare_with_model(1, 12'000, kEveryAction);
  compare_with_model(2, 12'000, "yyyyyyyccclFx");
}

// Returns whether the shortage was felt.
bool survives_shortage(const std::vector<Script>& scripts, int roots, size_t granted,
                       size_t refused) {
  BOOST_TEST_INFO_SCOPE("granted " << granted << ", refused " << refused);
  Play play(scripts);
  play.calls.reserve(scripts.size() * 16);
  const auto blocks = allocations::live();
  bool errors_are_enomem = true;
  bool felt = false;
  {
    const allocations::Shortage shortage(granted, refused);
    for (int actor = 0; actor < roots; ++actor) {
      const int error = perform(&play, {kStart, actor});
      errors_are_enomem &= error == 0 || error == ENOMEM;
    }
    for (int pass = 0; pass < 4; ++pass) runall_syncrun(&play.srun);
    felt = shortage.was_felt();
  }
  const size_t lost = actors_lost(play);
  const auto leaked = allocations::live() - blocks;
  BOOST_CHECK(errors_are_enomem);
  BOOST_CHECK_EQUAL(lost, 0);
  BOOST_CHECK_EQUAL(leaked, 0);
  BOOST_CHECK(isfree_syncrun(&play.srun));
  return felt;
}

BOOST_AUTO_TEST_CASE(each_allocation_may_fail) {
  size_t failures = 0;
  const auto fail_each = [&failures](const std::vector<Script>& scripts, int roots) {
    for (const size_t refused : {size_t{1}, SIZE_MAX}) {
      for (size_t granted = 0; survives_shortage(scripts, roots, granted, refused); ++granted) {
        ++failures;
      }
    }
  };
  for (unsigned seed = 0; seed < 20; ++seed) fail_each(Author(seed, 8).scripts(kEveryAction), 3);
  fail_each(Author(1, 4'000).scripts("yycclllF"), 2'000);
  BOOST_CHECK_GT(failures, 100);
}

}  // namespace
