// A Boost.Test fixture for code that uses threads. It needs only C++11.
//
//   BOOST_FIXTURE_TEST_CASE(a_silent_client_is_dropped, threadimp::testing::Fixture) {
//     run([] { BOOST_TEST(Thread_Sleep(3600000000) == 0); });  // An hour, in no time.
//   }
//
// The whole test runs on the virtual clock of <threadimp/simulation.h>. A deadlock, or a thread
// that is left over, fails it with a dump of all threads; they are then killed, so that the next
// test starts clean.
//
// It also runs under GTHREAD_CHECK=locals, unless that variable is "off" or check_locals is false.
//
// GTHREAD_SHUFFLE=random shuffles every test's schedule, and prints its seed. GTHREAD_SHUFFLE=SEED
// replays that one schedule.

#ifndef THREADIMP_TESTING_HPP_
#define THREADIMP_TESTING_HPP_

#include <threadimp.h>

#include <boost/test/results_collector.hpp>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <system_error>

namespace threadimp {
namespace testing {

namespace detail {

struct FixtureSettings {
  int64_t time_limit = INT64_C(7) * 24 * 3600 * 1000000;
  int64_t descriptor_grace = 0;
  bool check_locals = true;
};

// Apart from the fixture, whose every member would hide a test's own function of that name.
class Harness {
 public:
  explicit Harness(const FixtureSettings& settings) : settings_(settings) {
    read_environment();
    Thread_Module_Options options = THREAD_MODULE_OPTIONS_INIT;
    options.cushion_bytes = kStackBytes;
    const int error = Thread_Module_Init(&options);
    if (error != EALREADY) require(error, "Thread_Module_Init");
    if (seed_ != 0) note("nonstop-gthread: replay with GTHREAD_SHUFFLE=" + text(seed_) + "\n");
    simulate(seed_);
  }

  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  ~Harness() {
    check_no_thread_is_left();
    Thread_Simulate(nullptr);
  }

  void run(const std::function<void()>& body) { run_schedule(seed_, body); }

  void explore(unsigned schedules, const std::function<void()>& body) {
    if (schedules == 0) throw std::invalid_argument("explore needs at least one schedule");
    const uint64_t first = seed_ != 0 ? seed_ : 1;
    const unsigned long failures_before = failures();
    // Each seed is written before its run, since a crash leaves no chance to.
    note("nonstop-gthread: shuffle seeds: ");
    for (unsigned count = 0; count < (is_replay_ ? 1 : schedules); ++count) {
      const uint64_t seed = first + count;
      note(text(seed) + " ");
      try {
        run_schedule(seed, body);
      } catch (...) {
        report_seed(seed);
        throw;
      }
      if (failures() != failures_before) return report_seed(seed);
    }
    note("\n");
  }

 private:
  enum : size_t { kStackBytes = 1 << 20, kStepsToEnd = 400 };

  struct Call {
    const std::function<void()>& body;
    std::exception_ptr thrown;
  };

  static std::string text(uint64_t seed) { return std::to_string(seed); }
  static void note(const std::string& words) { std::fputs(words.c_str(), stderr); }

  static void require(int error, const char* call) {
    if (error != 0) throw std::system_error(error, std::generic_category(), call);
  }

  static unsigned long failures() {
    namespace unit_test = boost::unit_test;
    return unit_test::results_collector.results(unit_test::framework::current_test_case().p_id)
        .p_assertions_failed;
  }

  static void report_seed(uint64_t seed) {
    note("\n");
    BOOST_ERROR("this schedule failed; replay it with GTHREAD_SHUFFLE=" + text(seed));
  }

  static void fail_and_kill_all(const char* cause) {
    const std::unique_ptr<char, void (*)(void*)> dump(Thread_Dump_Text(), std::free);
    BOOST_ERROR(cause << '\n' << (dump != nullptr ? dump.get() : "no memory for a dump"));
    Thread_Kill_All();
  }

  // Steps are bounded, so a thread that yields for ever is found too.
  static void check_no_thread_is_left() {
    for (size_t step = 0; step < kStepsToEnd && Thread_Next(nullptr) != nullptr; ++step) {
      Thread_Step();
    }
    if (Thread_Next(nullptr) != nullptr) fail_and_kill_all("leaked threads outlive the test");
  }

  static void call_body(intptr_t address, intptr_t /*p2*/, intptr_t /*p3*/) {
    Call& call = *reinterpret_cast<Call*>(address);
    try {
      call.body();
    } catch (...) {
      call.thrown = std::current_exception();
    }
  }

  void read_environment() {
    const char* setting = std::getenv("GTHREAD_SHUFFLE");
    const std::string value = setting != nullptr ? setting : "";
    if (value == "random") {
      seed_ = uint64_t{1} + std::random_device()();
    } else if (!value.empty()) {
      seed_ = std::strtoull(setting, nullptr, 10);
      is_replay_ = true;
      if (seed_ == 0 || text(seed_) != value) {
        throw std::invalid_argument("GTHREAD_SHUFFLE: unknown value \"" + value +
                                    "\"; use random, or a seed from 1 up");
      }
    }
  }

  void simulate(uint64_t seed) const {
    Thread_Simulation_Options options = THREAD_SIMULATION_OPTIONS_INIT;
    options.flags = THREAD_VIRTUAL_CLOCK | (settings_.check_locals ? THREAD_CHECK_LOCALS : 0);
    options.shuffle_seed = seed;
    options.descriptor_grace = settings_.descriptor_grace;
    options.time_limit = settings_.time_limit;
    require(Thread_Simulate(&options), "Thread_Simulate");
  }

  void run_schedule(uint64_t seed, const std::function<void()>& body) const {
    // The clock ends after 292 years, which the runs of one test could add up to.
    if (Thread_Now() > INT64_MAX / 2000) Thread_Simulate(nullptr);
    simulate(seed);
    Call call{body, nullptr};
    Thread_Options options = THREAD_OPTIONS_INIT;
    options.name = "test";
    options.stack_bytes = kStackBytes;
    options.flags = THREAD_JOINABLE;
    ThreadImp* thread =
        Thread_Create_With(&options, call_body, reinterpret_cast<intptr_t>(&call), 0, 0);
    require(thread == nullptr ? errno : 0, "Thread_Create_With");
    if (const int error = Thread_Join(thread, -1)) {
      fail_and_kill_all(error == EDEADLK     ? "deadlock: no thread can ever wake"
                        : error == ETIMEDOUT ? "the test has run past its virtual time limit"
                                             : "the master's wait for the test was interrupted");
      Thread_Detach(thread);
    } else if (call.thrown) {
      // What is left may point into the frames that the exception has unwound.
      Thread_Kill_All();
      std::rethrow_exception(call.thrown);
    }
    check_no_thread_is_left();
  }

  const FixtureSettings& settings_;
  uint64_t seed_ = 0;
  bool is_replay_ = false;
};

}  // namespace detail

class Fixture : detail::FixtureSettings {
 public:
  Fixture() : harness_(*this) {}

  // Runs `body` in a static thread, so other threads may use its locals, and passes on what it
  // throws. When it returns, all others must have ended, or end without waiting.
  void run(const std::function<void()>& body) { harness_.run(body); }

  // The same, once for each of so many shuffled schedules. It stops at the first that fails, and
  // gives its seed. The seeds count from 1 unless GTHREAD_SHUFFLE says otherwise.
  void explore(unsigned schedules, const std::function<void()>& body) {
    harness_.explore(schedules, body);
  }

  // As in Thread_Simulation_Options, for each later run. The limit starts as a week.
  using FixtureSettings::descriptor_grace;
  using FixtureSettings::time_limit;

  // THREAD_CHECK_LOCALS, for each later run. It makes a switch take microseconds.
  using FixtureSettings::check_locals;

 private:
  detail::Harness harness_;
};

}  // namespace testing
}  // namespace threadimp

#endif  // THREADIMP_TESTING_HPP_
