#include <resident.h>
#include <threadimp.h>
#include <unistd.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/child.h"

extern "C" const Resident_Program resident_program_actor;
extern "C" const Resident_Program resident_program_counter;

namespace {

constexpr const char* kHour = "2000000000";

class Host {
 public:
  Host() {
    options.output = options.errors = open_memstream(&text_, &length_);
    BOOST_REQUIRE(Resident_Register("actor", &resident_program_actor) == 0);
    BOOST_REQUIRE(Resident_Register("counter", &resident_program_counter) == 0);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    BOOST_TEST(Resident_Unload("actor") == 0);
    BOOST_TEST(Resident_Unload("counter") == 0);
    std::fclose(options.output);
    std::free(text_);
  }

  Resident_Invocation* start(std::vector<std::string> words) const {
    std::vector<char*> argv(words.size());
    for (size_t index = 0; index < words.size(); ++index) argv[index] = words[index].data();
    Resident_Invocation* invocation = nullptr;
    BOOST_REQUIRE(Resident_Start(argv[0], static_cast<int>(argv.size()), argv.data(), &options,
                                 &invocation) == 0);
    return invocation;
  }

  static int finish(Resident_Invocation* invocation) {
    int status = -1;
    BOOST_TEST(Resident_Wait(invocation, -1, &status) == 0);
    return status;
  }

  // What has been printed since the last call.
  std::string printed() {
    std::fflush(options.output);
    return text_ + std::exchange(seen_, length_);
  }

  Resident_Options options = RESIDENT_OPTIONS_INIT;

 private:
  char* text_ = nullptr;
  size_t length_ = 0;
  size_t seen_ = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(globals_are_fresh_in_turn_and_separate_at_once_but_far_ones_shared, Host) {
  BOOST_TEST(finish(start({"counter", "1"})) == 1);
  BOOST_TEST(finish(start({"counter", "1"})) == 1);
  BOOST_TEST(printed() == "counter: 103 1 0 3, far 1\ncounter: 103 1 0 3, far 2\n");

  BOOST_TEST(Resident_Register("alias", &resident_program_counter) == 0);
  Resident_Invocation* swapped = start({"counter", "10"});
  options.stack_bytes = 64 << 10;
  Resident_Invocation* with_stack = start({"alias", "20"});
  BOOST_TEST(finish(with_stack) == 20);
  BOOST_TEST(finish(swapped) == 10);
  BOOST_TEST(printed() == "counter: 130 10 0 3, far 4\nalias: 160 20 0 3, far 4\n");

  BOOST_TEST(Resident_Unload("alias") == 0);
  BOOST_TEST(Resident_Unload("counter") == 0);
  BOOST_TEST(Resident_Register("counter", &resident_program_counter) == 0);
  finish(start({"counter", "2"}));
  BOOST_TEST(printed() == "counter: 106 2 0 3, far 5\n");
}

BOOST_FIXTURE_TEST_CASE(exit_ends_one_invocation_and_runs_its_handlers, Host) {
  Resident_Invocation* first = start({"actor", "exit", "3"});
  Resident_Invocation* abrupt = start({"actor", "_exit", "4"});
  Resident_Invocation* second = start({"actor", "exit", "261"});
  BOOST_TEST(finish(first) == 3);
  BOOST_TEST(finish(abrupt) == 4);
  BOOST_TEST(finish(second) == 5);
  BOOST_TEST(printed() == "second;first 3;second;first 261;");
}

BOOST_FIXTURE_TEST_CASE(an_invocation_may_wait_with_a_global_as_its_buffer, Host) {
  std::array<std::array<int, 2>, 2> pipes{};
  std::vector<Resident_Invocation*> readers;
  for (auto& ends : pipes) {
    BOOST_REQUIRE(pipe(ends.data()) == 0);
    readers.push_back(start({"actor", "read", std::to_string(ends[0])}));
  }
  Thread_Dispatch();
  BOOST_TEST(write(pipes[0][1], "longer", 6) == 6);
  BOOST_TEST(write(pipes[1][1], "two", 3) == 3);
  for (Resident_Invocation* reader : readers) finish(reader);
  const std::string text = printed();
  BOOST_TEST((text == "longer;two;" || text == "two;longer;"), text);
}

BOOST_FIXTURE_TEST_CASE(its_threads_share_its_globals_and_end_with_it, Host) {
  Resident_Invocation* first = start({"actor", "threads", "10"});
  Resident_Invocation* second = start({"actor", "threads", "20"});
  BOOST_TEST(finish(first) == 11);
  BOOST_TEST(finish(second) == 21);
  BOOST_TEST(Thread_Run() == 0);
}

BOOST_FIXTURE_TEST_CASE(a_destructor_of_its_per_thread_data_still_has_its_globals, Host) {
  Resident_Invocation* first = start({"actor", "data", "1"});
  finish(start({"actor", "data", "2"}));
  finish(first);
  BOOST_TEST(printed() == "1;2;");
}

BOOST_FIXTURE_TEST_CASE(it_has_its_own_standard_streams_and_cannot_close_them, Host) {
  std::string input = "word rest";
  options.input = fmemopen(input.data(), input.size(), "r");
  BOOST_TEST(finish(start({"actor", "streams"})) == 0);
  BOOST_TEST(printed() == " word\nnamedoh: Numerical argument out of domain\n");
  std::fclose(options.input);
}

BOOST_FIXTURE_TEST_CASE(getopt_starts_afresh, Host) {
  BOOST_TEST(finish(start({"actor", "-ab"})) == 'a');
  BOOST_TEST(finish(start({"actor", "-b"})) == 'b');
}

BOOST_FIXTURE_TEST_CASE(getopts_variables_are_its_own, Host) {
  optind = 5;
  Resident_Invocation* first = start({"actor", "list", "a", "--name", "x", "b"});
  Resident_Invocation* second = start({"actor", "list", "-z", "c", "d"});
  finish(first), finish(second);
  BOOST_TEST(printed() == "n=x;z?;a;c;b;d;");
  BOOST_TEST((optind == 5 && opterr == 1));
}

BOOST_FIXTURE_TEST_CASE(each_invocation_inherits_a_constructors_handlers, Host) {
  for (int run = 0; run < 3; ++run) BOOST_TEST(finish(start({"actor", "goodbye"})) == 0);
  BOOST_TEST(printed() == "goodbye;goodbye;goodbye;");
}

BOOST_FIXTURE_TEST_CASE(a_running_program_stays_loaded_and_on_its_kernel_thread, Host) {
  Resident_Invocation* sleeper = start({"actor", "sleep", kHour});
  BOOST_TEST(Resident_Wait(sleeper, 1000, nullptr) == ETIMEDOUT);
  BOOST_TEST(Resident_Unload("actor") == EBUSY);
  const auto run_elsewhere = [] {
    std::string nothing = "nothing";
    const std::array argv{nothing.data(), nothing.data()};
    int error = 0;
    std::thread([&] { error = Resident_Run("actor", 2, argv.data(), nullptr); }).join();
    return error;
  };
  BOOST_TEST(run_elsewhere() == EBUSY);
  Resident_Cancel(sleeper);
  BOOST_TEST(finish(sleeper) == ECANCELED);
  BOOST_TEST(run_elsewhere() == 0);

  Resident_Detach(start({"actor", "exit", "1"}));
  BOOST_TEST(Thread_Run() == 0);
  BOOST_TEST(printed() == "second;first 1;");
}

BOOST_FIXTURE_TEST_CASE(bad_input_is_refused_and_changes_nothing, Host) {
  const std::array<uint64_t, 4> no_program{};
  BOOST_TEST(Resident_Register("x", reinterpret_cast<const Resident_Program*>(&no_program)) ==
             ENOEXEC);
  BOOST_TEST(Resident_Register("actor", &resident_program_counter) == EEXIST);
  BOOST_TEST(Resident_Register("", &resident_program_counter) == EINVAL);
  BOOST_TEST(Resident_Register("x", nullptr) == EINVAL);
  BOOST_TEST(Resident_Register(std::string(256, 'x').c_str(), &resident_program_actor) ==
             ENAMETOOLONG);
  BOOST_TEST(Resident_Unload("x") == ENOENT);
  BOOST_TEST(Resident_Run("x", 0, nullptr, nullptr) == ENOENT);
  BOOST_TEST(Resident_Run(nullptr, 0, nullptr, nullptr) == EINVAL);
  BOOST_TEST(Resident_Run("actor", 1, nullptr, nullptr) == EINVAL);
  BOOST_TEST(Resident_Run("actor", -1, nullptr, nullptr) == EINVAL);
  options.stack_bytes = SIZE_MAX;
  BOOST_TEST(Resident_Start("actor", 0, nullptr, &options, nullptr) == EINVAL);
  support::check_fault({"Resident_Wait", "null"}, [] { Resident_Wait(nullptr, 0, nullptr); });
}
