#include "tests/soak/operations.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace soak {

std::mt19937_64 random_source;
std::array<ThreadImp*, 200> crew{};

void require(bool condition, std::source_location where) {
  if (condition) return;
  std::fprintf(stderr, "soak: the check at %s:%u failed\n", where.file_name(), where.line());
  std::abort();
}

namespace {

constexpr int kUnits = 3;

Thread_Semaphore* semaphore;
Thread_Mutex* mutex;
Thread_Condition* condition;
Thread_RwLock* rwlock;
Thread_Event* event;
Thread_Signals* signals;
std::array<Thread_Channel*, 2> channels;
Thread_Core_Channel* to_other_core;
Thread_Core_Channel* from_other_core;
std::thread other_core;
std::array<int, 2> sockets;

int unit_holders = 0;
int mutex_holders = 0;
int readers = 0;
int writers = 0;
uint64_t in_channels = 0;  // The sum of what has been sent and not received.
uint64_t between_cores = 0;
uint64_t in_sockets = 0;
std::array<uint64_t, 256> results{};

int64_t timeout() { return below(4) == 0 ? -1 : static_cast<int64_t>(below(200)); }

bool succeeded(int result) {
  require(result == 0 || result == ETIMEDOUT || result == ECANCELED || result == EINTR ||
          result == ENOMEM);
  ++results[result];
  return result == 0;
}

void hold(int& holders, int most) {
  require(++holders <= most);
  Thread_Yield();
  --holders;
}

void use_semaphore() {
  if (!succeeded(Thread_Semaphore_Wait(semaphore, timeout()))) return;
  hold(unit_holders, kUnits);
  Thread_Semaphore_Post(semaphore);
}

void use_mutex_and_condition() {
  if (!succeeded(Thread_Mutex_Lock(mutex, timeout()))) return;
  if (below(2) == 0) succeeded(Thread_Condition_Wait(condition, mutex, timeout()));
  hold(mutex_holders, 1);
  (below(4) == 0 ? Thread_Condition_Broadcast : Thread_Condition_Signal)(condition);
  require(Thread_Mutex_Unlock(mutex) == 0);
}

void use_rwlock() {
  const bool writes = below(4) == 0;
  if (!succeeded((writes ? Thread_RwLock_Write : Thread_RwLock_Read)(rwlock, timeout()))) return;
  require(writers == 0 && (!writes || readers == 0));
  hold(writes ? writers : readers, crew.size());
  require((writes ? Thread_RwLock_Unlock_Write : Thread_RwLock_Unlock_Read)(rwlock) == 0);
}

void use_event() {
  if (below(2) == 0) return void(succeeded(Thread_Event_Wait(event, timeout())));
  Thread_Event_Set(event);
  Thread_Event_Reset(event);
}

void use_channel() {
  Thread_Channel* channel = channels[below(2)];
  uint64_t item = random_source();
  if (below(2) == 0) {
    if (succeeded(Thread_Channel_Send(channel, &item, timeout()))) in_channels += item;
  } else if (succeeded(Thread_Channel_Receive(channel, &item, timeout()))) {
    in_channels -= item;
  }
}

void select_on_channels() {
  std::array<uint64_t, 2> items{random_source(), 0};
  const size_t first = below(2);
  const std::array<Thread_Channel_Case, 2> cases{
      {{channels[first], THREAD_CHANNEL_SEND, &items.front()},
       {channels[1 - first], THREAD_CHANNEL_RECEIVE, &items.back()}}};
  size_t chosen = 0;
  if (!succeeded(Thread_Channel_Select(cases.data(), cases.size(), &chosen, timeout()))) return;
  in_channels += chosen == 0 ? items[0] : -items[1];
}

void use_other_core() {
  uint64_t item = random_source();
  if (succeeded(Thread_Core_Channel_Send(to_other_core, &item, timeout()))) between_cores += item;
  if (succeeded(Thread_Core_Channel_Receive(from_other_core, &item, timeout()))) {
    between_cores -= item;
  }
}

void use_sockets() {
  unsigned char byte = below(256);
  const bool sends = below(2) == 0;
  const ssize_t count = sends ? Thread_Write(sockets[0], &byte, 1, timeout())
                              : Thread_Read(sockets[1], &byte, 1, timeout());
  if (succeeded(count == 1 ? 0 : errno)) in_sockets += sends ? byte : -uint64_t{byte};
}

void call_blocking() {
  const uint64_t input = below(1000);
  uint64_t output = 0;
  const auto square = [](const void* from, void* to) {
    *static_cast<uint64_t*>(to) =
        *static_cast<const uint64_t*>(from) * *static_cast<const uint64_t*>(from);
  };
  const int result = Thread_Call_Blocking(square, nullptr, &input, sizeof input, &output,
                                          sizeof output, timeout());
  if (result != EAGAIN && succeeded(result)) require(output == input * input);
}

void await_signal() {
  int number = 0;
  if (below(2) == 0) std::raise(SIGUSR1);
  if (succeeded(Thread_Signals_Wait(signals, &number, timeout()))) require(number == SIGUSR1);
}

void meddle() {
  ThreadImp* other = crew[below(crew.size())];
  if (other == nullptr || other == Thread_Current()) return;
  const uint64_t choice = below(32);
  if (choice == 0) return Thread_Cancel(other);
  if (choice < 4) return void(succeeded(Thread_Join(other, timeout())));
  Thread_Ready(other);
}

void yield_in_handler() {
  const uint64_t thrown = random_source();
  try {
    try {
      throw uint64_t{thrown};
    } catch (...) {
      Thread_Yield();
      throw;
    }
  } catch (uint64_t caught) {
    require(caught == thrown);
  }
}

void sleep_briefly() { succeeded(Thread_Sleep(static_cast<int64_t>(below(100)))); }

}  // namespace

void open_objects() {
  semaphore = Thread_Semaphore_New(kUnits);
  mutex = Thread_Mutex_New();
  condition = Thread_Condition_New();
  rwlock = Thread_RwLock_New();
  event = Thread_Event_New();
  const int signal = SIGUSR1;
  signals = Thread_Signals_New(&signal, 1);
  channels = {Thread_Channel_New(0, sizeof(uint64_t)), Thread_Channel_New(4, sizeof(uint64_t))};
  to_other_core = Thread_Core_Channel_New(2, sizeof(uint64_t));
  from_other_core = Thread_Core_Channel_New(2, sizeof(uint64_t));
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets.data()) == 0);
  other_core = std::thread([] {
    for (uint64_t item = 0; Thread_Core_Channel_Receive(to_other_core, &item, -1) == 0;) {
      require(Thread_Core_Channel_Send(from_other_core, &item, -1) == 0);
    }
    Thread_Core_Channel_Close(from_other_core);
  });
}

void do_random_operation() {
  static constexpr std::array kCheap{
      use_semaphore, use_mutex_and_condition, use_rwlock,  use_event, use_channel,
      meddle,        select_on_channels,      Thread_Yield};
  static constexpr std::array kCostly{use_other_core,   use_sockets,   call_blocking, await_signal,
                                      yield_in_handler, sleep_briefly, Thread_Suspend};
  below(64) != 0 ? kCheap[below(kCheap.size())]() : kCostly[below(kCostly.size())]();
}

void close_objects() {
  for (int unit = 0; unit < kUnits; ++unit) require(Thread_Semaphore_Wait(semaphore, 0) == 0);
  require(Thread_Semaphore_Wait(semaphore, 0) == ETIMEDOUT);
  uint64_t item = 0;
  while (Thread_Channel_Receive(channels[1], &item, 0) == 0) in_channels -= item;
  Thread_Core_Channel_Close(to_other_core);
  while (Thread_Core_Channel_Receive(from_other_core, &item, -1) == 0) between_cores -= item;
  other_core.join();
  for (unsigned char byte = 0; read(sockets[1], &byte, 1) == 1;) in_sockets -= byte;
  require(results[0] > 0);
  require(in_channels == 0);
  require(between_cores == 0);
  require(in_sockets == 0);

  // Each of these faults if it is still held or awaited.
  Thread_Semaphore_Free(semaphore);
  Thread_Mutex_Free(mutex);
  Thread_Condition_Free(condition);
  Thread_RwLock_Free(rwlock);
  Thread_Event_Free(event);
  Thread_Signals_Free(signals);
  for (Thread_Channel* channel : channels) Thread_Channel_Free(channel);
  Thread_Core_Channel_Free(to_other_core);
  Thread_Core_Channel_Free(from_other_core);
  std::printf("waits: %" PRIu64 " succeeded, %" PRIu64 " timed out, %" PRIu64 " cancelled, %" PRIu64
              " interrupted, %" PRIu64 " out of memory\n",
              results[0], results[ETIMEDOUT], results[ECANCELED], results[EINTR], results[ENOMEM]);
}

}  // namespace soak
