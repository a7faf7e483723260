// The pools, and 32-bit addresses.

#include <gthread.h>
#include <tal/address.h>
#include <threadimp.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <cstring>

#include "tests/porting/guardian/scenario.h"
#include "tests/support/child.h"

namespace {

using namespace scenario;
using scenario::open;
using tal::$XADR;
using tal::address32;
using tal::pointer;

alignas(16) char space[1 << 18];

BOOST_AUTO_TEST_SUITE(memory)

SCENARIO(the_old_pool_calls) {
  short head[20];
  char high[64];
  EXPECT(DEFINEPOOL(nullptr, space, 32) == 1 && DEFINEPOOL(head, high, 32) == 2);
  EXPECT(DEFINEPOOL(head, space, 28) == 3 && DEFINEPOOL(head, space, 34) == 3);
  EXPECT(DEFINEPOOL(head, space, 133'693'444) == 3 && DEFINEPOOL(space, space + 36, 32) == 4);
  EXPECT(DEFINEPOOL(high + 1, space, 32) == 5 && DEFINEPOOL(head, space + 1, 32) == 6);
  EXPECT(DEFINEPOOL(head, space + 6, 32) == 0 && GETPOOL(head, 8) != -1);

  EXPECT_EQ(DEFINEPOOL(head, space, sizeof(space)), 0);
  EXPECT(GETPOOL(head, 0) == -1 && Guardian_Getpool_Status() == CCE);
  EXPECT(GETPOOL(head, 131'065) == -1 && Guardian_Getpool_Status() == CCL);
  char* block = pointer<char>(GETPOOL(head, 131'064));
  EXPECT(Guardian_Getpool_Status() == CCE && block > space);
  EXPECT(GETPOOL(head, 131'064) == -1 && Guardian_Getpool_Status() == CCG);
  EXPECT(PUTPOOL(head, high) == CCL && PUTPOOL(head, block) == CCE && PUTPOOL(head, block) == CCL);

  block = pointer<char>(GETPOOL(head, 8));
  std::memset(block, 0, 12);
  EXPECT(GETPOOL(head, 0) == -1 && Guardian_Getpool_Status() == CCL);
}

SCENARIO(the_new_pool_calls) {
  alignas(16) char high[64];
  short error = -1;
  EXPECT(POOL_DEFINE_(space) == 2 && POOL_DEFINE_(high, 64) == 3 && POOL_DEFINE_(space, 20) == 4);
  EXPECT(POOL_DEFINE_(space + 8, 256) == 5 && POOL_DEFINE_(space, 256, 3) == 6);
  EXPECT(POOL_DEFINE_(space, 1LL << 32) == 3 && POOL_DEFINE_(space, -1) == 4);
  EXPECT(POOL_GETSPACE_(space, 8, &error) == ZSYS_VAL_NIL_ADDRESS && error == 9);
  EXPECT(POOL_DEFINE_(space + 8, 256, 0) == 0 && POOL_DEFINE_(space, 256) == 0);
  EXPECT(POOL_GETSPACE_(space, , &error) == ZSYS_VAL_NIL_ADDRESS && error == 2);
  EXPECT(POOL_GETSPACE_(space, 0, &error) == ZSYS_VAL_NIL_ADDRESS && error == 4);
  EXPECT(POOL_GETSPACE_(space, INT32_MAX, &error) == ZSYS_VAL_NIL_ADDRESS && error == 10);
  char* block = pointer<char>(POOL_GETSPACE_(space, 24, &error));
  char* overrun = pointer<char>(POOL_GETSPACE_(space, 24));
  EXPECT(error == 0 && address32(block).value() % 16 == 0);
  EXPECT(POOL_PUTSPACE_(space) == 2 && POOL_PUTSPACE_(space, high) == 3);
  EXPECT(POOL_PUTSPACE_(space, block + 16) == 11 && POOL_PUTSPACE_(space, block) == 0);
  overrun[24] ^= 1;
  EXPECT(POOL_PUTSPACE_(space, block) == 11 && POOL_PUTSPACE_(space, overrun) == 11);
  std::memset(block, 0x7F, 8);
  EXPECT(POOL_GETSPACE_(space, 8, &error) == ZSYS_VAL_NIL_ADDRESS && error == 9);
}

// Blocks never overlap or leave the pool, and once all are back the pool is in one piece again.
SCENARIO(a_pool_survives_random_use) {
  constexpr int kSize = 8192;
  unsigned seed = 1;
  for (const int alignment : {4, 8, 16}) {
    std::memset(space, 0x55, 2 * kSize);
    EXPECT_EQ(POOL_DEFINE_(space, kSize, alignment), 0);
    std::string_view blocks[64];
    for (int step = 0; step < 20'000 + 64; ++step) {
      const int slot = step < 20'000 ? rand_r(&seed) % 64 : step - 20'000;
      std::string_view& block = blocks[slot];
      if (!block.empty()) {
        EXPECT(block.find_first_not_of(static_cast<char>(slot)) == std::string_view::npos);
        EXPECT_EQ(POOL_PUTSPACE_(space, const_cast<char*>(block.data())), 0);
        block = {};
      } else if (step < 20'000) {
        const int size = 1 + (rand_r(&seed) % 400);
        const int32_t address = POOL_GETSPACE_(space, size);
        if (address == ZSYS_VAL_NIL_ADDRESS) continue;
        EXPECT_EQ(address % alignment, 0);
        block = {static_cast<char*>(std::memset(pointer<char>(address), slot, size)), size_t(size)};
      }
    }
    EXPECT(space[kSize] == 0x55 && POOL_GETSPACE_(space, kSize - 64) != ZSYS_VAL_NIL_ADDRESS);
  }
}

int everything_is_low(int argc, char** /*argv*/) {
  int local = 0;
  static int checked = 0;
  const auto body = [](intptr_t root_local, intptr_t, intptr_t) {
    // Each of these traps on an address that does not fit.
    address32(__builtin_frame_address(0));
    Thread_Yield();
    address32(GTH_ALLOCATED_BASE_(pointer<GThread_CB_Template>(address32(Thread_Current()))));
    *pointer<int>(root_local) += ++checked;
  };
  Thread_Create(body, $XADR(local), 0, 0);
  Thread_Create(body, $XADR(local), 0, 0);
  Thread_Create_Static(65536, body, $XADR(local), 0, 0);
  EXPECT(Thread_Run() == 0 && local == 6);

  open_self(1, 1);
  short file = 0;
  int32_t address = 0;
  int32_t tag = 0;
  char message[8];
  EXPECT(SIGNALTIMEOUT(1, , &local) == CCE && READX(0, message, 8, , &checked) == CCE);
  EXPECT_EQ(AWAITIOX(&file, &address, , &tag), CCG);
  EXPECT(pointer<char>(address) == message && pointer<int>(tag) == &checked);
  return argc;
}

SCENARIO(the_32_bit_model_has_everything_low) {
  EXPECT_EQ(Guardian_Run_32(everything_is_low, 42, nullptr), 42);
}

// The white paper's package with no Undertaker: three 32-bit arguments start a thread, and it ends
// by passing its control block's address as the value of a jump to the master.
namespace paper {

GThread_CB_Template main_cb;
GThread_CB ready;
int disposed = 0;

void add(int32 sum_address, int32 a, int32 b) { *pointer<int32>(sum_address) += a + b; }

void terminate(GThread_CB thread) {
  GTHREAD_LONGJMP_(&main_cb, address32(thread), GTH_NULL_PROCADDR);
}

void swap_in(GThread_CB thread) {
  GTH_STACK_RESTORE_(thread);
  GTHREAD_LONGJMP_(thread, 1, GTH_NULL_PROCADDR);
}

[[gnu::noinline]] void dispatch() {
  const int32 value = GTHREAD_SETJMP_(&main_cb, GTH_NULL_PROCADDR);
  if (value == 0 && GTHREAD_MAINCONTEXT_CHECK_(&main_cb) > 0) {
    return EXPECT_EQ(GTHREAD_ORIGIN_SET_MOD_(&main_cb, 1024, 0), 0);
  }
  if (value > 1) {
    EXPECT_EQ(GTHREAD_TERMINATE_(pointer<GThread_CB_Template>(value)), 0);
    EXPECT_EQ(POOL_PUTSPACE_(space, pointer<char>(value)), 0);
    ++disposed;
  }
  if (ready == nullptr) return;
  GTHREAD_SWAPIN_SETUP_(std::exchange(ready, ready->LinkNext), reinterpret_cast<GTH_FUNC>(swap_in));
}

void create(int32 p1, int32 p2, int32 p3) {
  constexpr int kSwapArea = 1024;
  auto* thread = pointer<GThread_CB_Template>(POOL_GETSPACE_(space, sizeof(main_cb) + kSwapArea));
  int32 arguments[] = {p1, p2, p3};
  EXPECT_EQ(GTHREAD_INITIATE_(thread, &main_cb, thread + 1, kSwapArea, GTS_SWAPPED,
                              reinterpret_cast<GTH_FUNC>(add), arguments, 12,
                              reinterpret_cast<GTH_FUNC>(terminate)),
            0);
  thread->LinkNext = std::exchange(ready, thread);
}

int program(int /*argc*/, char** /*argv*/) {
  int32 sum = 0;
  POOL_DEFINE_(space, sizeof(space));
  GTHREAD_INITIALIZE_(GTHREAD_VERSION, &main_cb);
  dispatch();
  create($XADR(sum), 1, -20);
  create($XADR(sum), 300, 4000);
  dispatch();
  return disposed == 2 ? sum : 0;
}

}  // namespace paper

SCENARIO(the_papers_package_works_as_written) {
  EXPECT_EQ(Guardian_Run_32(paper::program, 0, nullptr), 4281);
}

SCENARIO(elsewhere_a_wide_address_is_an_error) {
  open_self(0, 1);
  short file = open("$SELF", 1);
  char high[4] = {};
  EXPECT_STATUS(SIGNALTIMEOUT(1, , high), CCL, -1, 22);
  EXPECT(WRITEX(file, high, 4, , high) == CCE && READX(0, space, 4) == CCE);
  int32_t narrow = 0;
  EXPECT_STATUS(AWAITIOX(&file, &narrow), CCL, file, 22);
  EXPECT_STATUS(AWAITIOX(&file, , , &narrow), CCL, file, 22);
  EXPECT(narrow == 0 && await(file).tag == reinterpret_cast<long>(high));

  void* low = Guardian_Allocate_32(1 << 20);
  EXPECT_EQ(POOL_DEFINE_(low, 1 << 20), 0);
  Guardian_Free_32(low, 1 << 20);
  EXPECT(Guardian_Allocate_32(1ULL << 31) == nullptr);
}

BOOST_AUTO_TEST_CASE(the_model_is_refused_where_it_cannot_hold) {
  support::check_fault({"Guardian_Run_32", "-no-pie"}, [] {
    Guardian_Run_32(reinterpret_cast<int (*)(int, char**)>(0x5500'0000'0000), 0, nullptr);
  });
  support::check_fault({"Guardian_Run_32", "already started"}, [] {
    Thread_Module_Init(nullptr);
    Guardian_Run_32(everything_is_low, 0, nullptr);
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
