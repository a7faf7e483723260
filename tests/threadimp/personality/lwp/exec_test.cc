#include <clib/alib_protos.h>
#include <clib/exec_protos.h>
#include <functions.h>
#include <libraries/dos.h>
#include <threadimp.h>
#include <unistd.h>

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <string>
#include <thread>

#include "tests/support/child.h"

namespace {

using support::check_fault;

Node named(const char* name, BYTE priority = 0) {
  return {nullptr, nullptr, NT_UNKNOWN, priority, const_cast<char*>(name)};
}

std::string names_in(const List& list) {
  std::string names;
  for (const Node* node = list.lh_Head; node->ln_Succ != nullptr; node = node->ln_Succ) {
    names += node->ln_Name;
  }
  return names;
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

}  // namespace

BOOST_AUTO_TEST_SUITE(exec)

BOOST_AUTO_TEST_CASE(a_lists_header_is_both_of_its_ends) {
  List list;
  NewList(&list);
  BOOST_TEST(IsListEmpty(&list));
  BOOST_TEST(static_cast<void*>(list.lh_Head) == &list.lh_Tail);
  BOOST_TEST(RemHead(&list) == nullptr);
  BOOST_TEST(RemTail(&list) == nullptr);

  Node a = named("a"), b = named("b"), c = named("c"), d = named("d"), other_b = named("b");
  AddTail(&list, &c);
  AddHead(&list, &b);
  Insert(&list, &a, nullptr);
  Insert(&list, &d, &c);
  AddTail(&list, &other_b);
  BOOST_TEST(names_in(list) == "abcdb");
  BOOST_TEST(FindName(&list, "b") == &b);
  BOOST_TEST(FindName(reinterpret_cast<List*>(&b), "b") == &other_b);
  BOOST_TEST(FindName(&list, "B") == nullptr);
  Remove(&c);
  BOOST_TEST(RemHead(&list) == &a);
  BOOST_TEST(RemTail(&list) == &other_b);
  BOOST_TEST(names_in(list) == "bd");
  check_fault({"Remove", "in no list"}, [&] { Remove(&c); });
}

BOOST_AUTO_TEST_CASE(enqueue_sorts_by_falling_priority_after_equals) {
  List list;
  NewList(&list);
  Node nodes[] = {named("c", 0), named("e", -5), named("a", 9), named("d", 0), named("b", 9)};
  for (Node& node : nodes) Enqueue(&list, &node);
  BOOST_TEST(names_in(list) == "abcde");
}

BOOST_AUTO_TEST_CASE(sixteen_signals_are_given_from_the_highest) {
  SetSignal(1U << 31, 1U << 31);
  for (int bit = 31; bit >= 16; --bit) BOOST_TEST(AllocSignal(-1) == bit);
  BOOST_TEST((SetSignal(0, 0) >> 31) == 0U);
  for (const LONG number : {-1, -2, 3, 20, 32}) BOOST_TEST(AllocSignal(number) == -1);
  BOOST_TEST(CreatePort("none", 0) == nullptr);
  FreeSignal(-1);
  FreeSignal(20);
  BOOST_TEST(AllocSignal(20) == 20);
  for (int bit = 16; bit < 32; ++bit) FreeSignal(bit);
  BOOST_TEST(FindTask(nullptr)->tc_SigAlloc == 0xFFFFU);
}

BOOST_AUTO_TEST_CASE(wait_takes_only_its_own_bits) {
  SetSignal(0, ~0U);
  Signal(FindTask(nullptr), SIGF_SINGLE | SIGF_DOS | (1U << 31));
  Signal(FindTask(nullptr), SIGF_SINGLE);
  BOOST_TEST(Wait(SIGF_SINGLE | SIGF_CHILD | (1 << 31)) == 0x80000010U);
  BOOST_TEST(SetSignal(SIGF_ABORT, SIGF_ABORT | SIGF_DOS) == ULONG{SIGF_DOS});
  BOOST_TEST(SetSignal(0, ~0U) == ULONG{SIGF_ABORT});
}

BOOST_AUTO_TEST_CASE(public_ports_are_found_by_name_and_priority) {
  MsgPort* low = CreatePort("twin", 0);
  MsgPort* high = CreatePort("twin", 5);
  BOOST_TEST(high->mp_Node.ln_Type == NT_MSGPORT);
  BOOST_TEST(FindPort("twin") == high);
  BOOST_TEST(FindPort("Twin") == nullptr);
  RemPort(high);
  BOOST_TEST(FindPort("twin") == low);
  AddPort(high);
  check_fault({"AddPort", "already"}, [&] { AddPort(high); });
  DeletePort(high);
  DeletePort(low);
  DeleteMsgPort(nullptr);
  BOOST_TEST(FindPort("twin") == nullptr);
  BOOST_TEST(FindTask(nullptr)->tc_SigAlloc == 0xFFFFU);
}

BOOST_AUTO_TEST_CASE(messages_come_in_order_and_go_back) {
  MsgPort* port = CreateMsgPort();
  MsgPort* replies = CreateMsgPort();
  Message asks{{}, replies, sizeof asks}, tells{};
  PutMsg(port, &asks);
  PutMsg(port, &tells);
  BOOST_TEST(asks.mn_Node.ln_Type == NT_MESSAGE);
  BOOST_TEST(WaitPort(port) == &asks);
  BOOST_TEST(GetMsg(port) == &asks);
  BOOST_TEST(GetMsg(port) == &tells);
  BOOST_TEST(GetMsg(port) == nullptr);
  BOOST_TEST(SetSignal(0, ~0U) == 1U << port->mp_SigBit);
  ReplyMsg(&asks);
  ReplyMsg(&tells);
  BOOST_TEST(asks.mn_Node.ln_Type == NT_REPLYMSG);
  BOOST_TEST(tells.mn_Node.ln_Type == NT_FREEMSG);
  BOOST_TEST(SetSignal(0, ~0U) == 1U << replies->mp_SigBit);
  BOOST_TEST(GetMsg(replies) == &asks);
  DeleteMsgPort(replies);
  DeleteMsgPort(port);
}

BOOST_AUTO_TEST_CASE(a_port_may_ignore_arrivals_or_interrupt) {
  int calls = 0;
  void (*count)(APTR) = [](APTR data) { ++*static_cast<int*>(data); };
  Interrupt interrupt{{}, &calls, reinterpret_cast<void (*)()>(count)};
  MsgPort port{{}, PA_IGNORE, 0, &interrupt, {}};
  NewList(&port.mp_MsgList);
  Message first{}, second{};
  PutMsg(&port, &first);
  BOOST_TEST(calls == 0);
  port.mp_Flags = PA_SOFTINT;
  PutMsg(&port, &second);
  BOOST_TEST(calls == 1);
  BOOST_TEST(!IsMsgPortEmpty(&port));
}

BOOST_AUTO_TEST_CASE(forbid_holds_off_other_tasks_until_permit_or_wait) {
  MsgPort* port = CreateMsgPort();
  Message message{};
  Forbid();
  Forbid();
  std::thread sender(PutMsg, port, &message);
  Permit();
  pause_briefly();
  BOOST_TEST(IsMsgPortEmpty(port));
  BOOST_TEST(WaitPort(port) == &message);
  Permit();
  sender.join();
  DeleteMsgPort(port);
}

BOOST_AUTO_TEST_CASE(each_kernel_thread_is_a_task) {
  Task* main_task = FindTask(nullptr);
  std::thread worker([main_task] {
    Forbid();
    FindTask(nullptr)->tc_Node.ln_Name = const_cast<char*>("worker");
    Signal(main_task, SIGF_CHILD);
    Wait(SIGF_ABORT);
  });
  Wait(SIGF_CHILD);
  Task* task = FindTask("worker");
  BOOST_TEST_REQUIRE((task != nullptr && task != main_task));
  Signal(task, SIGF_ABORT);
  worker.join();
  BOOST_TEST(FindTask("worker") == nullptr);
}

BOOST_AUTO_TEST_CASE(sigint_is_control_c_in_the_main_task) {
  FindTask(nullptr);
  std::thread other([] {
    pause_briefly();
    std::raise(SIGINT);
  });
  BOOST_TEST(Wait(SIGBREAKF_CTRL_C | SIGBREAKF_CTRL_D) == ULONG{SIGBREAKF_CTRL_C});
  other.join();

  Disable();
  std::raise(SIGINT);
  BOOST_TEST((SetSignal(0, 0) & SIGBREAKF_CTRL_C) == 0);
  Enable();
  BOOST_TEST((SetSignal(0, SIGBREAKF_CTRL_C) & SIGBREAKF_CTRL_C) != 0);
}

BOOST_AUTO_TEST_CASE(memory_is_cleared_on_request) {
  auto* dirty = static_cast<char*>(AllocMem(100, MEMF_PUBLIC));
  std::fill_n(dirty, 100, 'x');
  FreeMem(dirty, 100);
  auto* clean = static_cast<char*>(AllocMem(100, MEMF_CHIP | MEMF_CLEAR));
  BOOST_TEST(std::count(clean, clean + 100, 0) == 100);
  FreeMem(clean, 100);
  BOOST_TEST(AllocMem(0, MEMF_ANY) == nullptr);
}

BOOST_AUTO_TEST_CASE(misuse_is_a_fault) {
  Message message{};
  MsgPort bare{};
  check_fault({"PutMsg", "port is null"}, [&] { PutMsg(FindPort("absent"), &message); });
  check_fault({"PutMsg", "not prepared"}, [&] { PutMsg(&bare, &message); });
  check_fault({"ReplyMsg", "null"}, [] { ReplyMsg(nullptr); });
  check_fault({"AddTail", "NewList"}, [&] { AddTail(&bare.mp_MsgList, &message.mn_Node); });
  check_fault({"Signal", "null"}, [] { Signal(FindTask("absent"), 1); });
  check_fault({"FreeSignal", "32"}, [] { FreeSignal(32); });
  check_fault({"Permit", "no Forbid"}, Permit);
  check_fault({"Enable", "no Disable"}, Enable);
}

BOOST_AUTO_TEST_CASE(a_message_in_swapped_frames_is_a_fault) {
  check_fault({"PutMsg", "swapped thread"}, [] {
    Thread_Module_Init(nullptr);
    const auto send = [](intptr_t port, intptr_t /*p2*/, intptr_t /*p3*/) {
      Message local{};
      PutMsg(reinterpret_cast<MsgPort*>(port), &local);
    };
    Thread_Create(send, reinterpret_cast<intptr_t>(CreatePort(nullptr, 0)), 0, 0);
    Thread_Dispatch();
  });
}

BOOST_AUTO_TEST_SUITE_END()
