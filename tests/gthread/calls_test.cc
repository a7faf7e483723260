// Each primitive by itself: its results, its error codes and its faults.

#include <gthread.h>

#include <boost/test/unit_test.hpp>
#include <cstdarg>
#include <string>
#include <vector>

#include "tests/gthread/rig.h"
#include "tests/support/child.h"

namespace {

using support::check_fault;

static_assert(GTHREAD_VERSION >> 8 == ('G' << 16 | 'T' << 8 | 'h'));
static_assert(GTS_SWAPPED == 1 && GTS_STATIC_FILL == 2 && GTS_DISCONTIGUOUS == 4);
static_assert(GTS_STATIC == 8 && GTS_PROTECTED == 16 && GTS_ARG_64 == 128 && GT_OK == 0);
static_assert(GTS_STATIC_RegPerCent(30) == 30 << 8 && GTS_STATIC_RegPerCent(130) == 2 << 8);
static_assert(GTHREAD_BYTES(1, 0) == 0 && GTHREAD_BYTES(1, 17) == 32 && GTHREAD_BYTES(9, 32) == 32);
static_assert(IF_TNS__(1, 2) * 100 + (IF_TNS__(1 +) 5) * 10 + IF_TNS_MIPS_IPF__(1, 2, 3) == 253);
static_assert(GTHREAD_DEFAULT_VALUE < 0 && GTH_NULL_PROCADDR_ == nullptr);

std::vector<int64_t> received;
size_t argument_count = 0;
bool stack_was_aligned = false;

void receive(int64_t first, ...) {
  stack_was_aligned = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16 == 0;
  va_list rest;
  va_start(rest, first);
  received.clear();
  for (size_t i = 0; i < argument_count; ++i) {
    received.push_back(i == 0 ? first : va_arg(rest, int64_t));
  }
  va_end(rest);
}

template <typename Integer>
void check_arguments(Rig& rig, int swaptions) {
  for (argument_count = 0; argument_count * sizeof(Integer) <= 256; ++argument_count) {
    std::vector<Integer> sent(argument_count);
    for (size_t i = 0; i < sent.size(); ++i) sent[i] = (i + 1) * 0x9E3779B97F4A7C15;
    const std::vector<int64_t> expected(sent.begin(), sent.end());
    // The least alignment allowed, with a top that must be rounded down.
    char* start = rig.area.data() + (swaptions & GTS_SWAPPED ? 4 : 8);
    BOOST_REQUIRE(rig.initiate(start, 32 << 10, swaptions, sent.data(),
                               sent.size() * sizeof(Integer), proc(receive)) == GT_OK);
    sent.assign(sent.size(), 0);
    received = {-1};
    rig.resume();
    BOOST_TEST((received == expected && stack_was_aligned), argument_count << " arguments");
    BOOST_REQUIRE(GTHREAD_TERMINATE_(&rig.cb) == GT_OK);
  }
}

std::string bytes_of(const Rig& rig) {
  return std::string(reinterpret_cast<const char*>(&rig.master), sizeof rig.master) +
         std::string(reinterpret_cast<const char*>(&rig.cb), sizeof rig.cb) +
         std::string(rig.area.data(), rig.area.size());
}

#define CHECK_REFUSED(call, code)               \
  do {                                          \
    const std::string before = bytes_of(*this); \
    BOOST_CHECK_EQUAL(call, code);              \
    BOOST_CHECK(bytes_of(*this) == before);     \
  } while (false)

int16 add_thread(GThread_CB cb, GThread_CB master) {
  return GTHREAD_INITIATE_(cb, master, nullptr, 0, GTS_SWAPPED, Rig::leave, nullptr, 0, Rig::leave);
}

void do_nothing() {}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(calls, Rig)

BOOST_AUTO_TEST_CASE(every_number_of_arguments_arrives_in_both_widths) {
  for (const int kind : {GTS_STATIC, GTS_SWAPPED}) {
    check_arguments<int32_t>(*this, kind);
    check_arguments<int64_t>(*this, kind | GTS_ARG_64);
  }
}

BOOST_AUTO_TEST_CASE(callee_runs_in_the_resumed_thread_before_it_gets_its_value) {
  static std::string log;
  for (const int kind : {GTS_STATIC, GTS_SWAPPED}) {
    log.clear();
    create(kind, [this] {
      for (int i = 0; i < 3; ++i) log += std::to_string(suspend());
    });
    const GTH_FUNC callee = [] {
      log += __builtin_frame_address(0) < current->cb.StackStart ? 'c' : '?';
    };
    resume(9, callee);
    resume(0);
    resume(-7, callee);
    resume(5);
    BOOST_CHECK_EQUAL(log, "c1c-75");
    GTHREAD_TERMINATE_(&cb);
  }
}

BOOST_AUTO_TEST_CASE(suspend_proc_gets_the_block_and_may_return) {
  static GThread_CB seen;
  static int32 used;
  const auto note = +[](GThread_CB block) -> int32 {
    seen = block;
    used = GTH_STACK_USED_(block);
    return 0;
  };
  if (GTHREAD_SETJMP_(&master, proc(note)) != 0) BOOST_FAIL("not 0");
  GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR);
  BOOST_CHECK(seen == &master && used == GTH_STACK_USED_(&master));
}

BOOST_AUTO_TEST_CASE(the_origin_is_set_once_from_the_latest_capture) {
  CHECK_REFUSED(GTHREAD_INITIALIZE_(GTHREAD_VERSION + 1, &master), GT_BAD_VERSION);
  CHECK_REFUSED(GTHREAD_ORIGIN_SET_(&master), GT_BAD_ORIGIN);
  CHECK_REFUSED(GTHREAD_ORIGIN_SET_MOD_(&master, 16, 0), GT_BAD_ORIGIN);
  CHECK_REFUSED(GTHREAD_ORIGIN_SET_(&cb), GT_BAD_MAIN_CB);
  CHECK_REFUSED(GTHREAD_ORIGIN_SET_MOD_(&cb, 0, 0), GT_BAD_MAIN_CB);
  static int32 more;
  for (more = -1; more < 34; ++more) {
    GTHREAD_INITIALIZE_(GTHREAD_VERSION, &master);
    CHECK_REFUSED(GTHREAD_ORIGIN_SET_(&master), GT_BAD_MAIN_STATE);
    CHECK_REFUSED(add_thread(&cb, &master), GT_BAD_ORIGIN);
    GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR);
    BOOST_CHECK(GTH_STACK_USED_(&master) > 0 && GTHREAD_MAINCONTEXT_CHECK_(&master) > 0);
    BOOST_CHECK(GTHREAD_ORIGIN_SET_MOD_(&master, more, 999) == GT_OK);
    GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR);
    BOOST_CHECK_EQUAL(GTH_STACK_USED_(&master), -((more + 15) / 16 * 16));
    BOOST_CHECK(GTHREAD_MAINCONTEXT_CHECK_(&master) == 0);
  }
  below_frame_of<64>([this] { GTHREAD_SETJMP_(&master, GTH_NULL_PROCADDR); });
  BOOST_CHECK(GTHREAD_MAINCONTEXT_CHECK_(&master) > 0);
}

BOOST_AUTO_TEST_CASE(initiate_refuses_bad_arguments_and_changes_nothing) {
  char* start = area.data();
  CHECK_REFUSED(initiate(start + 4, 1024, GTS_STATIC_FILL), GT_BAD_START_ALIGN);
  CHECK_REFUSED(initiate(start + 2, 1024, GTS_SWAPPED), GT_BAD_START_ALIGN);
  CHECK_REFUSED(initiate(start, 1028, GTS_STATIC_FILL), GT_BAD_LENGTH_ALIGN);
  CHECK_REFUSED(initiate(start, 1024, 0, start + 2, 4), GT_BAD_ARGSTART_ALIGN);
  CHECK_REFUSED(initiate(start, 1024, GTS_ARG_64, start + 4, 8), GT_BAD_ARGSTART_ALIGN);
  CHECK_REFUSED(initiate(start, 1024, 0, start, 6), GT_BAD_ARGLEN_ALIGN);
  CHECK_REFUSED(initiate(start, 1024, GTS_ARG_64, start, 12), GT_BAD_ARGLEN_ALIGN);
  for (const int32 bytes : {-4, 260}) {
    CHECK_REFUSED(initiate(start, 1024, 0, start, bytes), GT_BAD_ARGLEN);
  }
  for (const int32 length : {-16, 0, 32 << 20}) {
    CHECK_REFUSED(initiate(start, length, GTS_STATIC_FILL), GT_BAD_LENGTH);
  }
  CHECK_REFUSED(initiate(start, 16, GTS_SWAPPED, start, 256), GT_BAD_LENGTH);
  CHECK_REFUSED(initiate(start, (48 << 10) - 16, GTS_PROTECTED), GT_BAD_LENGTH);
  for (const int options : {GTS_SWAPPED | GTS_STATIC, GTS_SWAPPED | GTS_STATIC_FILL,
                            GTS_SWAPPED | GTS_PROTECTED, GTS_SWAPPED | GTS_STATIC_RegPerCent(30),
                            GTS_STATIC_FILL | GTS_PROTECTED, GTS_DISCONTIGUOUS, 32, 64, 0x8000}) {
    CHECK_REFUSED(initiate(start, kAreaBytes, options), GT_BAD_SWAPTIONS);
  }
  BOOST_CHECK(initiate(start, (32 << 20) - 8, GTS_SWAPPED) == GT_OK);
}

BOOST_AUTO_TEST_CASE(the_ring_keeps_its_order_and_reports_damage) {
  GThread_CB_Template older{};
  GThread_CB_Template younger{};
  CHECK_REFUSED(add_thread(&cb, &older), GT_BAD_MAIN_CB);
  CHECK_REFUSED(GTHREAD_TERMINATE_(&cb), GT_BAD_CB);
  CHECK_REFUSED(GTHREAD_TERMINATE_(&master), GT_BAD_CB);
  cb.LinkNext = cb.LinkPrev = &older;
  for (GThreadCB block : {&older, &cb, &younger}) BOOST_CHECK(add_thread(block, &master) == GT_OK);
  GTHREAD_CB(at) = &master;
  for (GThread_CB next : {&older, &cb, &younger, &master}) {
    BOOST_CHECK(GTH_THREAD_NEXT_(at) == next && GTH_THREAD_PREV_(next) == at);
    at = next;
  }

  GThread_CB_Template extra{};
  older.GTh_Marker = 0;
  CHECK_REFUSED(add_thread(&extra, &master), GT_BAD_CB_NEXT);
  CHECK_REFUSED(GTHREAD_TERMINATE_(&cb), GT_BAD_CB_PREV);
  std::swap(older.GTh_Marker, younger.GTh_Marker);
  CHECK_REFUSED(add_thread(&extra, &master), GT_BAD_CB_PREV);
  CHECK_REFUSED(GTHREAD_TERMINATE_(&cb), GT_BAD_CB_NEXT);
  younger.GTh_Marker = GTHREAD_VERSION;

  BOOST_CHECK(GTHREAD_TERMINATE_(&cb) == GT_OK);
  BOOST_CHECK(GTH_THREAD_NEXT_(&older) == &younger && GTH_THREAD_PREV_(&younger) == &older);
  BOOST_CHECK(cb.LinkNext == &older && cb.LinkPrev == &older);
  CHECK_REFUSED(GTHREAD_TERMINATE_(&cb), GT_BAD_CB);
}

BOOST_AUTO_TEST_CASE(accessors_describe_a_static_thread) {
  for (const int options : {0, GTS_STATIC, GTS_STATIC_RegPerCent(5), GTS_STATIC_FILL}) {
    body = [this] { below_frame_of<1000>([this] { suspend(); }); };
    BOOST_REQUIRE(initiate(area.data() + 8, 8192, options) == GT_OK);
    resume();
    BOOST_CHECK(GTHREAD_STATIC(&cb) && !GTHREAD_SWAPAREA_VALID(&cb));
    BOOST_CHECK(GTH_ALLOCATED_BASE_(&cb) == area.data() + 8 && GTH_ALLOCATED_SIZE_(&cb) == 8192);
    BOOST_CHECK(GTH_STACK_ORIGIN_(&cb) == area.data() + 8192);
    int32 used = 0;
    int32 reg_used = -1;
    GTH_STACK_USED_DETAIL_(&cb, &used, nullptr);
    GTH_STACK_USED_DETAIL_(&cb, nullptr, &reg_used);
    BOOST_CHECK(used > 1000 && used < 2500 && used == GTH_STACK_USED_(&cb) && reg_used == 0);
    BOOST_CHECK(GTH_STACK_USED_BASE_(&cb) == area.data() + 8192 - used);
    CHECK_REFUSED(GTH_SET_ALLOCATION_(&cb, area.data(), 64) != 0, true);
    CHECK_REFUSED(GTH_STACK_SAVE_(&cb) != 0 && GTH_STACK_RESTORE_(&cb) != 0, true);
    GTHREAD_TERMINATE_(&cb);
  }
  BOOST_CHECK(GTH_GET_ESTIMATED_STACK_SIZE_(1234) == 1234);
  BOOST_CHECK(GTHREAD_CONTEXT_LENGTH() > 0);
  BOOST_CHECK(GTHREAD_CONTEXT_LENGTH() < int32{sizeof(GThread_Private_Template)});
}

BOOST_AUTO_TEST_CASE(a_swap_area_must_be_whole_and_large_enough) {
  BOOST_CHECK(GTH_ALLOCATED_BASE_(&master) == nullptr);
  create(GTS_SWAPPED, [this] { suspend(); });
  resume();
  BOOST_CHECK(!GTHREAD_STATIC(&cb) && GTHREAD_SWAPAREA_VALID(&cb));
  BOOST_CHECK(GTH_STACK_ORIGIN_(&cb) == GTH_STACK_ORIGIN_(&master));
  BOOST_CHECK(GTH_SET_ALLOCATION_(&cb, area.data() + 64, cb.StackUsed - 1) == 0);
  BOOST_CHECK(GTH_ALLOCATED_BASE_(&cb) == area.data() + 64);
  CHECK_REFUSED(GTH_STACK_SAVE_(&cb) != 0, true);
  CHECK_REFUSED(GTH_SET_ALLOCATION_(&cb, area.data(), -1) != 0, true);
  GTH_SET_ALLOCATION_(&cb, area.data(), kAreaBytes);
  GTHREAD_SWAPAREA_INVALIDATE(&cb);
  BOOST_CHECK(!GTHREAD_STATIC(&cb) && !GTHREAD_SWAPAREA_VALID(&cb));
  CHECK_REFUSED(GTH_STACK_SAVE_(&cb) != 0 && GTH_STACK_RESTORE_(&cb) != 0, true);
}

#define CHECK_FAULT(call, cause, ...) check_fault({#call, cause}, [&] { call(__VA_ARGS__); })

BOOST_AUTO_TEST_CASE(a_corrupt_block_is_a_fault) {
  create(GTS_SWAPPED);
  ++cb.GTh_Marker;
  for (GThread_CB bad : {&cb, GThread_CB{}}) {
    CHECK_FAULT(GTHREAD_SETJMP_, "corrupt", bad, nullptr);
    CHECK_FAULT(GTHREAD_LONGJMP_, "corrupt", bad, 1, nullptr);
    CHECK_FAULT(GTHREAD_SWAPIN_SETUP_, "corrupt", bad, do_nothing);
  }
  CHECK_FAULT(GTHREAD_SWITCH_, "corrupt", &master, &cb, 1, &swapper);
  CHECK_FAULT(GTHREAD_SWITCH_, "corrupt", &cb, &master, 1, &swapper);
  CHECK_FAULT(GTH_STACK_SAVE_, "corrupt", &cb);
  CHECK_FAULT(GTH_STACK_RESTORE_, "corrupt", &cb);
  CHECK_FAULT(GTH_SET_ALLOCATION_, "corrupt", &cb, nullptr, 0);
  CHECK_FAULT(GTH_ALLOCATED_SIZE_, "corrupt", &cb);
  CHECK_FAULT(GTH_ALLOCATED_BASE_, "corrupt", &cb);
  CHECK_FAULT(GTH_STACK_USED_, "corrupt", &cb);
  CHECK_FAULT(GTH_STACK_USED_DETAIL_, "corrupt", &cb, nullptr, nullptr);
  CHECK_FAULT(GTH_STACK_USED_BASE_, "corrupt", &cb);
  CHECK_FAULT(GTH_STACK_ORIGIN_, "corrupt", &cb);
  CHECK_FAULT(GTH_THREAD_NEXT_, "corrupt", &cb);
  CHECK_FAULT(GTH_THREAD_PREV_, "corrupt", &cb);
  CHECK_FAULT(GTH_STACK_CHECK_ACTIVE_, "corrupt", &cb, 0);
  CHECK_FAULT(GTH_STACK_CHECK_ACTIVE2_, "corrupt", &cb, 0, 0);
  CHECK_FAULT(GTH_STACK_CHECK_THREAD_, "corrupt", &cb, 0);
  CHECK_FAULT(GTH_STACK_CHECK_THREAD2_, "corrupt", &cb, 0, 0);
  CHECK_FAULT(GTH_THREAD_USAGE_, "corrupt", &cb, nullptr, nullptr, nullptr, nullptr);
  CHECK_FAULT(GTH_VALIDATE_GUARD_, "corrupt", &cb, 16, 0);
}

BOOST_AUTO_TEST_CASE(misuse_at_creation_and_at_the_end_is_a_fault) {
  CHECK_FAULT(GTHREAD_INITIALIZE_, "null", GTHREAD_VERSION, nullptr);
  check_fault({"GTHREAD_INITIATE_", "CB is null"}, [this] { add_thread(nullptr, &master); });
  check_fault({"is MainCB"}, [this] { add_thread(&master, &master); });
  check_fault({"Start is null"}, [this] { initiate(nullptr, 64, GTS_STATIC); });
  check_fault({"ArgStart is null"}, [this] { initiate(area.data(), 64, 0, nullptr, 4); });
  check_fault({"InitialProc is null"}, [this] { initiate(area.data(), 64, 0, nullptr, 0, {}); });
  for (const int kind : {GTS_STATIC, GTS_SWAPPED}) {
    for (const GTH_FUNC final : {GTH_FUNC{do_nothing}, GTH_NULL_PROCADDR}) {
      check_fault({final != nullptr ? "FinalProc returned" : "no FinalProc"}, [&] {
        initiate(area.data(), kAreaBytes, kind, nullptr, 0, do_nothing, final);
        resume();
      });
    }
  }
  create(GTS_STATIC);
  check_fault({"not been terminated"}, [this] { add_thread(&cb, &master); });
}

BOOST_AUTO_TEST_CASE(misuse_of_a_switch_is_a_fault) {
  GThread_CB_Template fresh;
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &fresh);
  create(GTS_STATIC);
  CHECK_FAULT(GTHREAD_LONGJMP_, "no context", &fresh, 1, nullptr);
  CHECK_FAULT(GTHREAD_SWAPIN_SETUP_, "no context", &fresh, do_nothing);
  CHECK_FAULT(GTHREAD_SWITCH_, "no context", &cb, &fresh, 1, &swapper);
  CHECK_FAULT(GTHREAD_SWAPIN_SETUP_, "static", &cb, do_nothing);
  GTHREAD_TERMINATE_(&cb);

  create(GTS_SWAPPED, [this] { below_frame_of<8192>([this] { suspend(); }); });
  resume();
  CHECK_FAULT(GTHREAD_SWAPIN_SETUP_, "no ResumeProc", &cb, nullptr);
  CHECK_FAULT(GTHREAD_SWAPIN_SETUP_, "ResumeProc returned", &cb, do_nothing);
  check_fault({"GTH_STACK_RESTORE_", "overwrite the caller"},
              [this] { below_frame_of<66 << 10>([this] { GTH_STACK_RESTORE_(&cb); }); });
  check_fault({"GTHREAD_SWITCH_", "below the swap origin"}, [this] {
    below_frame_of<66 << 10>([this] { GTHREAD_SWITCH_(&master, &cb, 1, &swapper); });
  });
  GTHREAD_SWAPAREA_INVALIDATE(&cb);
  CHECK_FAULT(GTHREAD_SWITCH_, "no contiguous", &master, &cb, 1, &swapper);
  GTHREAD_TERMINATE_(&cb);

  body = [this] { below_frame_of<64>([this] { GTHREAD_SWITCH_(&cb, &master, 1, &swapper); }); };
  initiate(area.data(), 16, GTS_SWAPPED);
  CHECK_FAULT(GTHREAD_SWITCH_, "do not fit a swap area of 16", &master, &cb, 1, &swapper);
}

BOOST_AUTO_TEST_SUITE_END()
