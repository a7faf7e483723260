// What other kernel threads do for a thread: name lookups, files, and a pool of workers.

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/threadimp/serving/fixture.h"

namespace {

// Holds up a kernel thread that has no scheduler, until it is closed.
using Gate = CoreChannel<int>;

const Gate slow_lookups;
std::atomic<int> lookups = 0;

struct Answer {
  addrinfo entry;
  sockaddr_in address;
};

}  // namespace

// This program's resolver. Each digit that begins a name stands for the address 127.0.0.DIGIT.
extern "C" int getaddrinfo(const char* name, const char* port, const addrinfo* /*hints*/,
                           addrinfo** found) {
  ++lookups;
  const std::string_view text = name;
  if (text == "slow.test") slow_lookups.receive();
  if (text == "busy.test") return EAI_AGAIN;
  const size_t count = text.find_first_not_of("123456789");
  if (count == 0) return EAI_NONAME;
  auto* answers = new Answer[count]{};
  for (size_t index = 0; index < count; ++index) {
    auto& [entry, address] = answers[index];
    address = {AF_INET, htons(std::stoi(port)), {htonl(0x7f000000 + text[index] - '0')}, {}};
    entry.ai_addr = reinterpret_cast<sockaddr*>(&address);
    entry.ai_addrlen = sizeof address;
    entry.ai_next = index + 1 < count ? &answers[index + 1].entry : nullptr;
  }
  *found = &answers->entry;
  return 0;
}

extern "C" void freeaddrinfo(addrinfo* list) noexcept { delete[] reinterpret_cast<Answer*>(list); }

namespace {

size_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

struct Host : Connected {
  [[nodiscard]] std::string at(const std::string& name) const {
    return name + listener.local_address().substr(sizeof "127.0.0.1" - 1);
  }

  [[nodiscard]] int error_for(const std::string& name, Deadline deadline = kAmple) const {
    return error_from([&] { Socket::connect(at(name), deadline); });
  }

  // A listener whose queue is full ignores newcomers.
  [[nodiscard]] std::pair<Socket, Socket> make_silent(const std::string& host) const {
    const Socket silent = Socket::listen(at(host));
    listen(silent.native_handle(), 0);
    const Socket filler = Socket::connect(at(host));
    silent.wait_readable();
    return {silent, filler};
  }
};

struct Folder : core_test::Package {
  Folder() { BOOST_REQUIRE(mkdtemp(folder.data()) != nullptr); }
  ~Folder() { std::filesystem::remove_all(folder); }

  std::string folder = std::filesystem::temp_directory_path() / "files-XXXXXX";
  std::error_code error;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(names, Host)

BOOST_AUTO_TEST_CASE(each_address_is_tried_until_one_answers) {
  const auto silent = make_silent("127.0.0.3");
  const size_t before = open_descriptors();
  for (const char* name : {"1.test", "241.test", "31.test", "localhost"}) {
    const auto client = spawn([&] { return Socket::connect(at(name), kAmple).peer_address(); });
    BOOST_TEST(client.join() == listener.local_address());
  }
  BOOST_TEST(error_for("24.test") == ECONNREFUSED);
  BOOST_TEST(error_for("323.test", 20ms) == ETIMEDOUT);
  BOOST_TEST(is_cancellable([&] { Socket::connect(at("33.test")); }));
  BOOST_TEST(open_descriptors() == before);
}

BOOST_AUTO_TEST_CASE(a_bad_name_says_so_and_a_malformed_one_is_not_looked_up) {
  BOOST_TEST(error_for("absent.test") == ENXIO);
  BOOST_TEST(error_for("busy.test") == EAGAIN);
  const int before = lookups;
  for (const std::string name : {"", "127.1", "127.0.0.256", "0x7f000001", "a b", "::1", "[x]"}) {
    BOOST_TEST(error_for(name) == EINVAL);
  }
  BOOST_TEST(error_for(std::string(300, 'a')) == EINVAL);
  BOOST_TEST(error_from([&] { Socket::listen("1.test:0"); }) == EINVAL);
  BOOST_TEST(lookups == before);
}

BOOST_AUTO_TEST_CASE(slow_calls_hold_up_only_their_own_pool) {
  const Helpers one(1);
  const Gate gate;
  Scope scope;
  for (int count = 0; count < 40; ++count) {
    scope.spawn([&] { BOOST_TEST(error_for("slow.test") == ENXIO); });
    scope.spawn([&] { one.await([gate] { gate.receive(); }); });
  }
  BOOST_TEST(error_for("slow.test", 5ms) == ETIMEDOUT);
  BOOST_TEST(is_cancellable([&] { Socket::connect(at("slow.test")); }));
  BOOST_TEST(error_from([&] { one.call_for(5ms, [] {}); }) == ETIMEDOUT);
  BOOST_TEST(File::open("/proc/self/exe", O_RDONLY, 0, kAmple).size(kAmple) > 0);
  BOOST_TEST(scope.size() == 80);
  slow_lookups.close();
  gate.close();
  BOOST_TEST(one.call_for(kAmple, [](int number) { return number + 1; }, 1) == 2);
  BOOST_TEST(error_from([] { Helpers(0); }) == EINVAL);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(files, Folder)

BOOST_AUTO_TEST_CASE(swapped_threads_use_their_own_locals_as_buffers) {
  const File file = File::open(folder + "/data", O_RDWR | O_CREAT | O_EXCL, 0600);
  Scope scope;
  for (char index = 0; index < 20; ++index) {
    scope.spawn([file, index] {
      std::array<std::byte, 500> mine;
      std::array<std::byte, 500> seen{};
      mine.fill(std::byte(index + 1));
      file.write_all(mine, index * mine.size());
      file.sync();
      if (file.read_all(seen, index * mine.size()) != 500 || seen != mine)
        throw std::logic_error("");
    });
  }
  scope.join();
  BOOST_TEST(file.size() == 10'000);
  BOOST_TEST(std::filesystem::file_size(folder + "/data") == 10'000);
}

BOOST_AUTO_TEST_CASE(a_large_transfer_is_whole_whether_cached_or_not) {
  std::string bytes;
  while (bytes.size() < (3 << 20)) bytes += std::to_string(bytes.size());
  const File file = File::open(folder + "/data", O_RDWR | O_CREAT | O_APPEND);
  BOOST_TEST(file.write_all(bytes, 0) == bytes.size());
  file.write_all("end", 0);
  file.sync();
  for (int round = 0; round < 2; ++round) {
    std::string seen(bytes.size() + 9, 0);
    seen.resize(file.read_all(seen, 1));
    BOOST_TEST((seen == bytes.substr(1) + "end"));
    const Descriptor same(open((folder + "/data").c_str(), O_RDONLY));
    posix_fadvise(same.native_handle(), 0, 0, POSIX_FADV_DONTNEED);
  }
}

BOOST_AUTO_TEST_CASE(failures_are_thrown_or_given) {
  std::array<char, 1> byte{};
  BOOST_CHECK_EXCEPTION(File::open(folder + "/absent"), std::system_error, [](const auto& thrown) {
    return thrown.code().value() == ENOENT && std::strstr(thrown.what(), "/absent") != nullptr;
  });
  BOOST_TEST(!File::open(folder + std::string("\0x", 2), O_RDONLY, 0, {}, error).has_value());
  BOOST_TEST(error.value() == EINVAL);
  const File file = File::open(folder + "/data", O_RDONLY | O_CREAT);
  BOOST_TEST(file.write_all("x", 0, {}, error) == 0);
  BOOST_TEST(error.value() == EBADF);
  BOOST_TEST(error_from([&] { static_cast<void>(file.read_all(byte, -1)); }) == EINVAL);
  const size_t before = open_descriptors();
  File(file).close();
  BOOST_TEST(open_descriptors() == before - 1);
  BOOST_TEST(error_from([&] { static_cast<void>(file.read_all(byte, 0)); }) == EBADF);
  BOOST_TEST(error_from([&] { file.sync(); }) == EBADF);
}

// Opening a FIFO waits for its other end, as a slow disk might.
BOOST_AUTO_TEST_CASE(a_slow_call_obeys_deadlines_and_cancellation) {
  const std::string fifo = folder + "/fifo";
  BOOST_REQUIRE_EQUAL(mkfifo(fifo.c_str(), 0600), 0);
  BOOST_TEST(!File::open(fifo, O_RDONLY, 0, 5ms, error).has_value());
  BOOST_TEST(error.value() == ETIMEDOUT);
  BOOST_TEST(is_cancellable([&] { File::open(fifo); }));
  close(open(fifo.c_str(), O_RDWR));  // Lets the helpers go.
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(worker_pool, Connected)

BOOST_AUTO_TEST_CASE(a_call_runs_on_the_chosen_worker_and_gives_its_outcome) {
  const WorkerPool pool({.count = 2});
  const pid_t first = pool[0].call(gettid);
  BOOST_TEST(first != gettid());
  BOOST_TEST(first != pool[1].call(gettid));
  BOOST_TEST(first == pool[1].call([other = pool[0]] { return other.call(gettid); }));
  const auto pass = [](std::unique_ptr<int> number) { return number; };
  BOOST_TEST(*spawn([&] { return pool[0].call(pass, std::make_unique<int>(5)); }).join() == 5);
  BOOST_CHECK_THROW(pool[0].call([] { throw std::domain_error(""); }), std::domain_error);
  BOOST_CHECK_THROW(pool[2], std::out_of_range);
  const auto lend_a_local = [&] {
    int local = 0;
    pool[0].call([&local] { ++local; });
  };
  BOOST_TEST(error_from([&] { spawn(lend_a_local).join(); }) == EFAULT);
}

BOOST_AUTO_TEST_CASE(a_connection_is_handed_over_with_what_has_been_buffered) {
  const WorkerPool pool({.count = 2});
  far.write_all("one\ntwo\n");
  Stream stream(near);
  BOOST_TEST(*stream.read_line(9) == "one");
  const auto echo = [](Stream client) {
    while (const auto line = client.read_line(9)) client.write_all({*line, "!"});
  };
  pool[0].spawn(echo, std::move(stream));
  BOOST_TEST(near.native_handle() == -1);
  const auto finish = [](const Socket& socket) {
    socket.write_all("three");
    socket.shutdown();
    return std::string(*Stream(socket).read_exactly(10));
  };
  BOOST_TEST(pool[1].call(finish, far) == "two!three!");
}

BOOST_AUTO_TEST_CASE(a_caller_may_leave_and_the_pool_waits_for_what_runs_on) {
  const Gate gate;
  const CoreChannel<int> done(1000);
  std::optional<Worker> late;
  {
    const WorkerPool pool({.count = 1});
    late = pool[0];
    const auto work = [gate, done] { gate.receive(), done.send(1); };
    BOOST_TEST(error_from([&] { pool[0].call_for(2ms, work); }) == ETIMEDOUT);
    BOOST_TEST(is_cancellable([&] { pool[0].call(work); }));
    for (int count = 0; count < 600; ++count) pool[0].spawn(work);
    gate.close();
  }
  BOOST_TEST(done.size() == 602);
  BOOST_TEST(error_from([&] { late->call([] {}); }) == EPIPE);
}

BOOST_AUTO_TEST_CASE(cancelling_or_a_failure_ends_every_call) {
  for (const bool fails : {false, true}) {
    const auto use_a_pool = [fails] {
      const WorkerPool pool({.count = 2});
      const CoreChannel<int> begun;
      const auto caller = spawn([&] {
        return error_from(
            [&] { pool[0].call([begun] { begun.send(1), this_thread::sleep_for(1h); }); });
      });
      begun.receive();
      fails ? pool[1].spawn([] { throw std::system_error(EDOM, std::generic_category()); })
            : pool.cancel();
      BOOST_TEST(caller.join() == ECANCELED);
    };
    BOOST_TEST(error_from(use_a_pool) == (fails ? EDOM : 0));
  }
}

BOOST_AUTO_TEST_CASE(the_schedulers_clock_follows_the_virtual_one) {
  static_assert(std::chrono::is_clock_v<SchedulerClock>);
  const Thread_Simulation_Options options{sizeof options, THREAD_VIRTUAL_CLOCK, 0, 0, 0};
  BOOST_REQUIRE_EQUAL(Thread_Simulate(&options), 0);
  const SchedulerClock::time_point start = SchedulerClock::now();
  select_until(start + 1h, on_set(Event(), [] {}));
  BOOST_TEST((SchedulerClock::now() - start) / 1ms == 3'600'000);
  Thread_Simulate(nullptr);
}

BOOST_AUTO_TEST_SUITE_END()
