// The C++ API. The master's locals never move, so the threads that it spawns may refer to them.

#include <array>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <threadimp/threadimp.hpp>
#include <vector>

#include "tests/support/child.h"
#include "tests/threadimp/core/threads.h"

namespace {

using namespace std::chrono_literals;
using threadimp::Channel;
using threadimp::ChannelStatus;
using threadimp::Event;
using threadimp::Mutex;
using threadimp::Scope;
using threadimp::Thread;
namespace this_thread = threadimp::this_thread;

// Most threads here are of this one type, which keeps the test quick to compile.
using Body = std::function<void()>;
Thread<> go(Body body) { return threadimp::spawn(std::move(body)); }
Thread<> go(const threadimp::ScopeHandle& scope, Body body) { return scope.spawn(std::move(body)); }

int error_of(const Body& body) {
  try {
    body();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

void fail() { throw std::runtime_error("out of cheese"); }
void wait_for_ever() { this_thread::sleep_for(std::chrono::hours::max()); }

struct AtEnd {
  Body action;
  ~AtEnd() { action(); }
};

struct Fixture : core_test::Package {
  std::string log;
};

BOOST_FIXTURE_TEST_SUITE(cpp, Fixture)

BOOST_AUTO_TEST_CASE(a_thread_takes_arguments_and_gives_its_result_once) {
  auto thread = threadimp::spawn(
      [](std::unique_ptr<int> count, const std::string& text) {
        this_thread::yield();
        return std::make_unique<std::string>(text.substr(0, *count));
      },
      std::make_unique<int>(2), std::string("abc"));
  BOOST_TEST(!thread.wait_for(0s));
  BOOST_TEST(thread.wait_until(std::chrono::system_clock::now() + 1h));
  Thread_Dispatch();
  thread.cancel();
  BOOST_TEST((thread.done() && thread.joinable()));
  BOOST_TEST(*thread.join() == "ab");
  BOOST_TEST(error_of([&] { thread.join(); }) == EINVAL);
  thread.detach();
  BOOST_TEST(error_of([&] { thread.join(); }) == EINVAL);
  BOOST_TEST(threadimp::spawn(&std::string::size, std::string("four")).join() == 4U);
}

BOOST_AUTO_TEST_CASE(options_and_alignment_are_honoured) {
  struct alignas(128) Wide {
    bool aligned;
  };
  const auto thread = threadimp::spawn(
      {.name = "wide", .stack_bytes = 64 << 10, .priority = 2},
      [](const Wide& wide) { return Wide{reinterpret_cast<uintptr_t>(&wide) % 128 == 0}; }, Wide{});
  const Thread_Info info = core_test::info_of(thread.native_handle());
  BOOST_TEST(info.name == "wide");
  BOOST_TEST((info.stack_bytes >= 64U << 10 && info.priority == 2));
  BOOST_TEST(thread.join().aligned);
  BOOST_TEST(error_of([] { threadimp::spawn({.priority = 99}, Body(fail)); }) == EINVAL);
}

BOOST_AUTO_TEST_CASE(the_first_use_on_a_kernel_thread_makes_its_scheduler) {
  int result = 0;
  std::thread([&] {
    const Channel<int> channel(1);
    channel.send(7);
    go([&] { result = *channel.receive(); });
    threadimp::run();
  }).join();
  BOOST_TEST(result == 7);
}

BOOST_AUTO_TEST_CASE(an_exception_goes_to_the_joiner_or_else_to_terminate) {
  BOOST_CHECK_THROW(go(fail).join(), std::runtime_error);
  for (const bool handle_outlives : {false, true}) {
    const support::Outcome outcome = support::run_in_child([&] {
      Thread<> thread = go(fail);
      if (!handle_outlives) thread.detach();
      threadimp::run();
    });
    BOOST_TEST(outcome.signal == SIGABRT);
    BOOST_TEST(outcome.err.find("out of cheese") != std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(cancelling_unwinds_once_and_destructors_may_wait) {
  const Mutex mutex;
  std::unique_lock held(mutex);
  const Thread<> thread = go([&] {
    const AtEnd cleanup{[&] {
      const std::lock_guard lock(mutex);
      this_thread::sleep_for(100us);
      log += "cleaned";
    }};
    try {
      wait_for_ever();
    } catch (const std::exception&) {
      log += "mistaken ";
    } catch (...) {
      log += "swallowed ";
    }
    wait_for_ever();
  });
  Thread_Dispatch();
  thread.cancel();
  BOOST_TEST(!thread.wait_for(1ms));
  held.unlock();
  thread.join();
  BOOST_TEST(log == "swallowed cleaned");
}

BOOST_AUTO_TEST_CASE(a_thread_that_is_cancelled_or_terminates_has_no_result) {
  const auto token = std::make_shared<int>();
  for (const bool terminates : {false, true}) {
    const auto thread = threadimp::spawn([token, terminates] {
      if (terminates) Thread_Terminate();
      this_thread::throw_if_cancelled();
      return 1;
    });
    thread.cancel();
    BOOST_TEST(error_of([&] { thread.join(); }) == ECANCELED);
    BOOST_TEST(token.use_count() == 1);
  }
}

BOOST_AUTO_TEST_CASE(a_sleep_is_never_short_even_if_the_thread_is_readied) {
  const auto began = std::chrono::steady_clock::now();
  const Thread<> thread = go([&] { this_thread::sleep_until(began + 3ms); });
  this_thread::yield();
  if (!thread.done()) Thread_Ready(thread.native_handle());
  thread.join();
  BOOST_TEST((std::chrono::steady_clock::now() - began >= 3ms));
  BOOST_TEST(!Event().wait_until(std::chrono::steady_clock::time_point::min()));
  BOOST_TEST(error_of([] { Event().wait(); }) == EDEADLK);
}

BOOST_AUTO_TEST_CASE(pointers_to_swapped_locals_are_refused) {
  std::vector<int> errors;
  const Body attempts = [&] {
    int one = 1;
    int two = 2;
    std::array<char, 4> text{};
    const auto ignore = [](auto) {};
    errors = {error_of([&] { threadimp::spawn([&] { return one + two; }).join(); }),
              error_of([&] { threadimp::spawn([pointer = &one] { return *pointer; }).join(); }),
              error_of([&] { threadimp::spawn(ignore, &one).join(); }),
              error_of([&] { threadimp::spawn(ignore, std::ref(one)).join(); }),
              error_of([&] { threadimp::spawn(ignore, std::span(text)).join(); }),
              error_of([&] { Channel<std::string_view>(1).send({text.data(), 2}); }),
              error_of([&] { threadimp::Workers({.count = 1}, [&](size_t) { ++one; }).join(); })};
#if __has_builtin(__builtin_clear_padding)
    errors.push_back(error_of([&] { threadimp::spawn([&one, two] { return one + two; }).join(); }));
#endif
  };
  go(attempts).join();
  BOOST_TEST(errors.size() >= 7U);
  BOOST_TEST(errors == std::vector(errors.size(), EFAULT), boost::test_tools::per_element());
  threadimp::spawn({.stack_bytes = 256 << 10}, attempts).join();
  BOOST_TEST(errors == std::vector(errors.size(), 0), boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(stale_addresses_in_padding_and_buffers_are_no_alarm) {
  struct Padded {
    char tag;
    long value;
  };
  long sum = 0;
  go([&] {
    const void* stale = __builtin_frame_address(0);
    const std::array words{stale, stale};
    Padded padded{};
    std::array<char, sizeof words> buffer{};
    std::memcpy(&padded, static_cast<const void*>(&words), sizeof padded);
    std::memcpy(&buffer, static_cast<const void*>(&words), sizeof buffer);
    padded.value = 1;
    threadimp::spawn([&sum, padded] { sum += padded.value; }).join();
    threadimp::spawn([total = &sum, buffer] { *total += buffer.size(); }).join();
    threadimp::spawn([](auto, auto) {}, padded, buffer).join();
    Channel<decltype(buffer)>(1).send(buffer);
  }).join();
  BOOST_TEST(sum == 17);
}

BOOST_AUTO_TEST_CASE(sync_objects_among_swapped_locals_work_when_captured_by_value) {
  go([&] {
    const Mutex mutex;
    const threadimp::ConditionVariable changed;
    const auto turn = std::make_shared<int>(0);
    Scope scope;
    for (const int index : {2, 0, 1}) {
      go(scope, [=, this] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return *turn == index; });
        this_thread::yield();
        log += std::to_string((*turn)++);
        changed.notify_all();
      });
    }
  }).join();
  BOOST_TEST(log == "012");
}

BOOST_AUTO_TEST_CASE(locks_work_with_the_standard_guards) {
  const Mutex mutex;
  const threadimp::SharedMutex shared;
  const threadimp::Semaphore semaphore(1);
  const threadimp::ConditionVariable never;
  std::vector<bool> got;
  const Body attempts = [&] {
    got = {std::unique_lock(mutex, 100us).owns_lock(),
           std::shared_lock(shared, std::try_to_lock).owns_lock(),
           std::unique_lock(shared, std::try_to_lock).owns_lock(),
           semaphore.try_acquire_for(100us)};
  };
  {
    const std::scoped_lock both(mutex, shared);
    go(attempts).join();
    BOOST_TEST((got == std::vector{false, false, false, true}));
    BOOST_TEST(error_of([&] { mutex.lock(); }) == EDEADLK);
  }
  const std::shared_lock reading(shared);
  go(attempts).join();
  BOOST_TEST((got == std::vector{true, true, false, false}));
  semaphore.release(2);
  BOOST_TEST((semaphore.try_acquire() && semaphore.try_acquire() && !semaphore.try_acquire()));

  const Thread<> waiter = go([&] {
    std::unique_lock lock(mutex);
    if (never.wait_for(lock, 0s) == std::cv_status::timeout) log += "timeout ";
    const AtEnd check{[&] { log += lock.owns_lock() ? "held" : "lost"; }};
    never.wait(lock);
  });
  Thread_Dispatch();
  waiter.cancel();
  waiter.join();
  BOOST_TEST(log == "timeout held");
  BOOST_TEST(error_of([] { threadimp::Semaphore(-1).release(); }) == EINVAL);
  support::check_fault({"Mutex::unlock", "does not hold"}, [&] { mutex.unlock(); });
}

// The transfers of a bank: each thread locks a few accounts at once, named in any order.
template <typename Lock>
void check_transfers() {
  constexpr int kThreads = 7;
  constexpr int kRounds = 20;
  const std::array<Lock, 3> locks;
  std::array<int, 3> holders{};
  int transfers = 0;
  Scope scope;
  for (int index = 0; index < kThreads; ++index) {
    go(scope, [&, index] {
      const auto transfer = [&](auto... accounts) {
        const std::scoped_lock held(locks[accounts]...);
        const bool alone = ((holders[accounts]++ == 0) && ...);
        this_thread::yield();
        ((holders[accounts] = 0), ...);
        transfers += alone ? 1 : 0;
      };
      for (int round = 0; round < kRounds; ++round) transfer(index % 2, 1 - (index % 2));
      for (int at = index; at < index + kRounds; ++at) transfer(at % 3, (at + 2) % 3, (at + 1) % 3);
    });
  }
  if (!scope.join_for(20s)) scope.cancel();
  BOOST_TEST(transfers == 2 * kThreads * kRounds);
}

BOOST_AUTO_TEST_CASE(threads_that_take_several_locks_at_once_all_get_through) {
  check_transfers<Mutex>();
  check_transfers<threadimp::SharedMutex>();
}

BOOST_AUTO_TEST_CASE(a_try_takes_a_lock_only_from_a_later_arrival_who_keeps_its_place) {
  const Mutex first;
  const Mutex second;
  const auto waiter = [&](char name) {
    return [&, name] {
      const std::lock_guard held(second);
      log += name;
    };
  };
  for (const bool earlier : {true, false}) {
    Scope scope;
    const std::scoped_lock both(second, first);
    if (!earlier) go(scope, waiter('a'));
    const auto trier = [&] {
      const std::lock_guard held(first);
      log += std::unique_lock(second, std::try_to_lock).owns_lock() ? '+' : '-';
    };
    const Thread<> thread = go(scope, trier);
    go(scope, waiter('b'));
    go(scope, waiter('c'));
    Thread_Dispatch();
    Thread_Set_Priority(thread.native_handle(), 1);
  }
  BOOST_TEST(log == "+bc-abc");
}

BOOST_AUTO_TEST_CASE(a_scope_joins_its_children_and_theirs) {
  {
    Scope scope;
    go(scope, [&, handle = scope.handle()] {
      go(handle, [&] {
        this_thread::sleep_for(100us);
        log += "b";
      });
      log += "a";
    });
    BOOST_TEST(scope.size() == 1U);
  }
  BOOST_TEST(log == "ab");

  const threadimp::ScopeHandle ended = Scope().handle();
  BOOST_TEST(error_of([&] { go(ended, fail); }) == EINVAL);

  Scope scope;
  go(scope, wait_for_ever);
  BOOST_TEST(!scope.join_for(100us));
  scope.cancel();
  go(scope, wait_for_ever);
  scope.join();
  BOOST_TEST(scope.size() == 0U);
}

BOOST_AUTO_TEST_CASE(a_childs_exception_cancels_its_scope_and_comes_out_once) {
  const auto with_failure = [](const std::function<void(Scope&)>& then) {
    Scope scope;
    go(scope, wait_for_ever);
    go(scope, fail);
    then(scope);
  };
  BOOST_CHECK_THROW(with_failure([](Scope&) {}), std::runtime_error);
  with_failure([](Scope& scope) { BOOST_CHECK_THROW(scope.join(), std::runtime_error); });
  with_failure([](Scope& scope) {
    Thread_Dispatch();
    BOOST_CHECK_THROW(go(scope, fail), std::runtime_error);
  });
  Scope scope;
  BOOST_CHECK_THROW(go(scope, fail).join(), std::runtime_error);
}

BOOST_AUTO_TEST_CASE(a_scope_outlasts_its_children_when_its_owner_is_cancelled) {
  for (const bool in_destructor : {false, true}) {
    const Thread<> owner = go([&] {
      const AtEnd last{[&] { log += "owner "; }};
      Scope scope;
      go(scope, [&] {
        const AtEnd cleanup{[&] {
          this_thread::sleep_for(100us);
          log += "child ";
        }};
        wait_for_ever();
      });
      if (!in_destructor) wait_for_ever();
    });
    Thread_Dispatch();
    owner.cancel();
    owner.join();
  }
  BOOST_TEST(log == "child owner child owner ");
  BOOST_TEST(error_of([] { go(Scope(), [] { Event().wait(); }); }) == EDEADLK);
}

BOOST_AUTO_TEST_CASE(a_channel_carries_objects_and_loses_none) {
  const Channel<std::string> words;
  go([words] {
    for (const char* word : {"short ", "and one too long for a string's own buffer"})
      words.send(word);
    words.close();
  });
  for (const std::string& word : words) log += word;
  BOOST_TEST(log == "short and one too long for a string's own buffer");
  BOOST_TEST((words.receive().status == ChannelStatus::closed));
  threadimp::run();

  const auto token = std::make_shared<int>();
  {
    using Owner = std::unique_ptr<std::shared_ptr<int>>;
    const Channel<Owner> owners(1);
    BOOST_TEST((owners.try_receive().status == ChannelStatus::timeout));
    BOOST_TEST(owners.send(std::make_unique<std::shared_ptr<int>>(token)));
    Owner kept = std::make_unique<std::shared_ptr<int>>(token);
    const auto offer = [&] { return owners.send_for(std::move(kept), 100us); };
    BOOST_TEST((offer() == ChannelStatus::timeout));
    owners.close();
    BOOST_TEST((offer() == ChannelStatus::closed));
    BOOST_TEST((kept != nullptr && owners.size() == 1 && token.use_count() == 3));
  }
  BOOST_TEST(token.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(select_calls_one_handler) {
  const Channel<int> in;
  const Channel<std::string> out;
  const auto choose = [&](threadimp::Deadline deadline) {
    return threadimp::select_for(
        deadline,
        threadimp::on_receive(in, [&](std::optional<int> got) { log += got ? "got " : "closed"; }),
        threadimp::on_send(out, "hello", [&](bool sent) { log += sent ? "sent " : "? "; }));
  };
  BOOST_TEST(!choose(100us));
  const Thread<> chooser = go([&] {
    for (int round = 0; round < 3; ++round) choose({});
  });
  Thread_Dispatch();
  in.send(1);
  BOOST_TEST(*out.receive() == "hello");
  in.close();
  chooser.join();
  BOOST_TEST(log == "got sent closed");
}

BOOST_AUTO_TEST_CASE(the_last_handle_may_go_under_waiters_only_at_exit) {
  support::check_fault({"Thread_Event_Free", "waiters"}, [] {
    const Event event;
    go([&] { event.wait(); });
    Thread_Dispatch();
  });
  const support::Outcome outcome = support::run_in_child([] {
    static const Mutex mutex;
    static const Channel<int> jobs;
    go([] { jobs.receive(); });
    Thread_Dispatch();
    mutex.lock();
    std::exit(3);
  });
  BOOST_TEST(outcome.status == 3);
  const support::Outcome across_cores = support::run_in_child([] {
    static const threadimp::CoreChannel<int> jobs;
    const threadimp::CoreChannel<bool> waiting;
    const threadimp::Workers workers({.count = 1}, [waiting](size_t) {
      go([waiting] { waiting.send(true); });
      jobs.receive();
    });
    waiting.receive();
    std::exit(4);
  });
  BOOST_TEST(across_cores.status == 4);
}

// These fork or leave threads behind, so they are not with the tests that ThreadSanitizer runs.
BOOST_AUTO_TEST_CASE(misuse_across_cores_is_reported) {
  using threadimp::Workers;
  const support::Outcome outcome = support::run_in_child([] {
    const Workers workers({.count = 1}, [](size_t) { go([] { Event().wait(); }); });
    std::_Exit(error_of([&] { workers.join(); }));
  });
  BOOST_TEST(outcome.status == EDEADLK);
  support::check_fault({"Thread_Event_Set", "another kernel thread"}, [] {
    const Event event;
    event.set();
    Workers({.count = 1}, [event](size_t) { event.set(); }).join();
  });
  support::check_fault({"Thread_Workers_Free", "not ended"}, [] {
    Thread_Workers_Free(
        Thread_Workers_Start(nullptr, [](size_t, void*) { Thread_Suspend(); }, nullptr));
  });
  support::check_fault({"Thread_Core_Channel_Free", "waiters"}, [] {
    const threadimp::CoreChannel<int> channel;
    go([&] { channel.receive(); });
    Thread_Dispatch();
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
