// Checking and measuring static stacks, and the guarded segments of <kmem.h>.

#include <gthread.h>
#include <kmem.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <vector>

#include "tests/gthread/rig.h"
#include "tests/support/child.h"

namespace {

constexpr unsigned kPage = 16 << 10;

struct Segment {
  explicit Segment(unsigned bytes, unsigned guard = 0, unsigned options = ST_NONE) : size(bytes) {
    result = STACK_ALLOCATE_(&size, guard, &address, options);
  }
  Segment(const Segment&) = delete;
  ~Segment() { STACK_DEALLOCATE_(address); }

  char* start() const { return static_cast<char*>(address); }

  unsigned size;
  void* address = nullptr;
  short result;
};

int signal_from_writing(volatile char* byte) {
  return support::run_in_child([byte] { *byte = 1; }).signal;
}

int32 peak_of(GThread_CB cb) {
  int32 used = 0;
  GTH_THREAD_USAGE_(cb, nullptr, &used, nullptr, nullptr);
  return used;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stacks, Rig)

BOOST_AUTO_TEST_CASE(headroom_is_exact) {
  create(GTS_STATIC, [this] {
    GTHREAD_SETJMP_(&cb, GTH_NULL_PROCADDR);
    const int32 room = kAreaBytes - GTH_STACK_USED_(&cb);
    BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&cb, room) == 0);
    BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&cb, room + 1) != 0);
    BOOST_CHECK(GTH_STACK_CHECK_ACTIVE2_(&cb, room, INT32_MAX) == 0);
    BOOST_CHECK(GTH_STACK_CHECK_ACTIVE2_(&cb, room + 1, 0) != 0);
    BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&cb, -1) != 0);
    suspend();
  });
  resume();
  const int32 room = kAreaBytes - GTH_STACK_USED_(&cb);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, room) == 0);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, room + 1) != 0);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD2_(&cb, room, -1) == 0);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD2_(&cb, room + 1, 0) != 0);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, -1) != 0);
  BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&cb, 0) != 0);
}

BOOST_AUTO_TEST_CASE(an_overflow_is_seen_at_suspension) {
  body = [this] { below_frame_of<2048>([this] { suspend(); }); };
  initiate(area.data() + kAreaBytes - 1024, 1024, GTS_STATIC_FILL);
  resume();
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, 0) != 0 && GTH_VALIDATE_GUARD_(&cb, 64, 0) != 0);
}

BOOST_AUTO_TEST_CASE(a_healthy_master_passes_and_a_swapped_thread_does_not) {
  BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&master, 4096) == 0);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&master, 4096) == 0);
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  if (limit.rlim_cur < INT32_MAX) BOOST_CHECK(GTH_STACK_CHECK_ACTIVE_(&master, INT32_MAX) != 0);
  create(GTS_SWAPPED);
  BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, 0) != 0 && GTH_STACK_CHECK_ACTIVE_(&cb, 0) != 0);
  BOOST_CHECK(GTH_VALIDATE_GUARD_(&cb, 16, 0) != 0 && GTH_VALIDATE_GUARD_(&master, 16, 0) != 0);
}

BOOST_AUTO_TEST_CASE(the_pattern_shows_the_peak) {
  create(GTS_STATIC_FILL | GTS_STATIC_RegPerCent(30), [] { below_frame_of<20000>([] {}); });
  resume();
  int32 allocated = 0;
  int32 reg_allocated = -1;
  int32 reg_used = -1;
  GTH_THREAD_USAGE_(&cb, &allocated, nullptr, &reg_allocated, &reg_used);
  BOOST_CHECK(allocated == kAreaBytes && reg_allocated == 0 && reg_used == 0);
  const int32 peak = peak_of(&cb);
  BOOST_CHECK(peak > 20000 && peak < 22000);
  BOOST_CHECK(GTH_VALIDATE_GUARD_(&cb, kAreaBytes - peak, 0) == 0);
  for (const int32 guard : {kAreaBytes - peak + 1, kAreaBytes + 1, 0, -1}) {
    BOOST_CHECK(GTH_VALIDATE_GUARD_(&cb, guard, 0) != 0);
  }
  GTHREAD_TERMINATE_(&cb);
  create(GTS_STATIC);
  BOOST_CHECK(GTH_VALIDATE_GUARD_(&cb, 16, 0) != 0 && peak_of(&cb) == kAreaBytes);
}

BOOST_AUTO_TEST_CASE(segments_have_the_documented_sizes_and_guards) {
  const struct {
    unsigned size, guard, options, size_out, guard_pages;
  } rows[] = {{0, 0, ST_NONE, 48 << 10, 1},
              {131072, 0, ST_COF, 128 << 10, 1},
              {160000, 0, ST_GROWTH * 50, 160 << 10, 1},
              {75000, 20000, ST_NONE, 80 << 10, 2},
              {250000, 16384, ST_RSE * 70, 256 << 10, 1},
              {250000, 32000, ST_GROWTH * 40 + ST_RSE * 30, 256 << 10, 2},
              {USERSTACK_MAX, 0, ST_GROWTH * 100 + ST_RSE * 100, USERSTACK_MAX, 1}};
  for (const auto& row : rows) {
    const Segment segment(row.size, row.guard, row.options);
    BOOST_REQUIRE(segment.result == 0);
    BOOST_CHECK_EQUAL(segment.size, row.size_out);
    const auto address = reinterpret_cast<uintptr_t>(segment.address);
    BOOST_CHECK(address % kPage == 0 && address + segment.size <= 1U << 31);
    char* limit = segment.start() + (row.guard_pages * kPage);
    BOOST_CHECK(signal_from_writing(segment.start()) == SIGSEGV);
    BOOST_CHECK(signal_from_writing(limit - 1) == SIGSEGV);
    BOOST_CHECK(signal_from_writing(limit) == 0);
    BOOST_CHECK(signal_from_writing(segment.start() + segment.size - 1) == 0);
  }
}

BOOST_AUTO_TEST_CASE(segments_go_above_2_gib_when_it_is_full) {
  std::vector<void*> taken;
  do {
    unsigned size = USERSTACK_MAX;
    BOOST_REQUIRE(STACK_ALLOCATE_(&size, 0, &taken.emplace_back(), ST_NONE) == 0);
  } while (reinterpret_cast<uintptr_t>(taken.back()) < 1U << 31);
  BOOST_CHECK(taken.size() > 16);
  for (void* address : taken) BOOST_CHECK(STACK_DEALLOCATE_(address) == 0);
}

BOOST_AUTO_TEST_CASE(a_refused_allocation_leaves_the_outputs_alone) {
  const auto result_of = [](unsigned size, unsigned guard, unsigned options) {
    const Segment segment(size, guard, options);
    return segment.size == size && segment.address == nullptr ? segment.result : -1;
  };
  for (const unsigned options : {2U, ST_GROWTH * 101, ST_GROWTH * 256, ST_RSE * 101}) {
    BOOST_CHECK(result_of(1, 0, options) == 2);
  }
  BOOST_CHECK(result_of(USERSTACK_MAX + 1, 0, 0) == 5 && result_of(~0U, 0, 0) == 5);
  BOOST_CHECK(result_of(1, USERSTACK_MAX, 0) == 5 && result_of(1, ~0U, 0) == 5);
  unsigned size = 0;
  void* address = nullptr;
  BOOST_CHECK(STACK_ALLOCATE_(nullptr, 0, &address, 0) == 3 && address == nullptr);
  BOOST_CHECK(STACK_ALLOCATE_(&size, 0, nullptr, 0) == 3 && size == 0);
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    const support::Outcome outcome = support::run_in_child([&] {
      const rlimit tiny{4096, 4096};
      setrlimit(resource, &tiny);
      _exit(result_of(1, 0, 0));
    });
    BOOST_CHECK_EQUAL(outcome.status, resource == RLIMIT_DATA ? 1 : 15);
  }
}

BOOST_AUTO_TEST_CASE(only_an_idle_segment_is_released) {
  const Segment segment(0);
  for (char* wrong : {area.data(), segment.start() + kPage, static_cast<char*>(nullptr)}) {
    BOOST_CHECK(STACK_DEALLOCATE_(wrong) == 2);
  }
  body = [&] { BOOST_CHECK(STACK_DEALLOCATE_(segment.address) == 4); };
  BOOST_REQUIRE(initiate(segment.address, segment.size, GTS_PROTECTED) == GT_OK);
  resume();
  const stack_t signal_stack{.ss_sp = segment.address, .ss_flags = 0, .ss_size = segment.size};
  stack_t before{};
  BOOST_REQUIRE(sigaltstack(&signal_stack, &before) == 0);
  BOOST_CHECK(STACK_DEALLOCATE_(segment.address) == 4);
  sigaltstack(&before, nullptr);
  BOOST_CHECK(STACK_DEALLOCATE_(segment.address) == 0);
  BOOST_CHECK(STACK_DEALLOCATE_(segment.address) == 2);
}

BOOST_AUTO_TEST_CASE(a_guard_is_neither_room_nor_filled_and_stops_an_overflow) {
  for (const int options : {GTS_PROTECTED, GTS_STATIC_FILL}) {
    const Segment segment(4 * kPage, 2 * kPage);
    body = [] { below_frame_of<20000>([] {}); };
    BOOST_REQUIRE(initiate(segment.address, segment.size, options) == GT_OK);
    BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, 2 * kPage) == 0);
    BOOST_CHECK(GTH_STACK_CHECK_THREAD_(&cb, (2 * kPage) + 1) != 0);
    const support::Outcome overflow = support::run_in_child([this] {
      body = [] { below_frame_of<200000>([] {}); };
      resume();
    });
    BOOST_CHECK(overflow.signal == SIGSEGV);
    resume();
    BOOST_CHECK(peak_of(&cb) > 20000 && peak_of(&cb) < 22000);
    BOOST_CHECK(GTH_VALIDATE_GUARD_(&cb, 64, 0) == 0);
    GTHREAD_TERMINATE_(&cb);
  }
}

BOOST_AUTO_TEST_SUITE_END()
