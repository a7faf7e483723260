// $STOCK: stock.tal, ported line by line. docs/nonstop/leaving-tal.md goes through the steps.

#include <cextdecs.h>
#include <guardian.h>
#include <tal/kit.h>
#include <threadimp.h>
#include <zsysc.h>

#include <cstdio>
#include <cstdlib>

using namespace tal;

namespace {

enum { op_reserve = 1, op_deliver };
enum { err_bad_request = 300, err_no_part, err_sold_out, err_busy };
enum { max_threads = 50, part_count = 3, pool_words = 4096 };

struct request_def {
  BigEndian<Int> control;
  Array<String, 0, 7> part;
  BigEndian<Int> quantity;
  BigEndian<Int32> patience;
};

struct reply_def {
  BigEndian<Fixed<2>> cost;
  Array<String, 0, 19> note;
};

struct tcb_def {
  Int32 next;
  Int32 thread;
  Int tag;
  Int expired;
  request_def request;
};

const char names[] = "BOLT    NUT     WASHER  ";
Array<Int, 1, part_count> on_hand = {10, 0, 500};
Array<Fixed<2>, 1, part_count> price = {"0.35F"_tal, "0.10F"_tal, "0.05F"_tal};
Array<Int, 0, 18> pool_head;
Array<Int, 0, pool_words - 1> pool;
union {
  request_def request;
  zsys_ddl_smsg_def system;
} buffer;
Int32 waiting = 0;
Int threads = 0;
Int openers = 0;

void answer(Int tag, Int error, std::optional<reply_def*> reply = {}) {
  if ($PARAM(reply)) {
    REPLYX(*reply, $LEN(**reply), , tag, error);
  } else {
    REPLYX(, , , tag, error);
  }
}

Int find_part(const String* name) {
  for (Int i = 1; i <= part_count; ++i) {
    if (compare(name, &names[(i - 1) * 8], bytes(8)).equal()) return i;
  }
  return 0;
}

void wake_all() {
  while (waiting != 0) {
    auto* tcb = pointer<tcb_def>(waiting);
    waiting = tcb->next;
    Thread_Ready(pointer<ThreadImp>(tcb->thread));
  }
}

void reserve(intptr_t tcb_address, intptr_t part, intptr_t /*unused*/) {
  auto* tcb = pointer<tcb_def>(tcb_address);
  reply_def reply;
  Array<String, 0, 9> name;
  Int timer;
  const auto too_few = [&] { return on_hand[part] < tcb->request.quantity; };

  const auto wait_for_delivery = [&] {
    const ConditionCode cc = SIGNALTIMEOUT(tcb->request.patience, , tcb_address, &timer);
    if (cc.not_equal()) return;
    while (too_few() && !tcb->expired) {
      tcb->next = waiting;
      waiting = tcb_address;
      Thread_Suspend();
    }
    if (!tcb->expired) CANCELTIMEOUT(timer);
  };

  if (too_few() && bit<15>(tcb->request.control)) wait_for_delivery();
  if (too_few()) {
    answer(tcb->tag, err_sold_out);
  } else {
    on_hand[part] = on_hand[part] - tcb->request.quantity;
    reply.cost = price[part] * $IFIX<0>(tcb->request.quantity);
    move_to(name).from(tcb->request.part, bytes(8)).list({0});
    const String* name_end = scan_until(name, ' ').address;
    move_to(reply.note).text(" ").from(reply.note, $OCCURS(reply.note) - 1);
    move_to(reply.note).from(name, name_end - &name[0]).text(" RESERVED");
    answer(tcb->tag, 0, &reply);
  }
  threads = threads - 1;
  PUTPOOL(&pool_head, tcb);
}

void take_request(Int count, Int tag) {
  const request_def& request = buffer.request;
  if (count != $LEN(request) || request.quantity <= 0) return answer(tag, err_bad_request);
  const Int part = find_part(&request.part[0]);
  if (!part) return answer(tag, err_no_part);
  switch (bits<0, 3>(request.control)) {
    case op_reserve: {
      if (threads == max_threads) return answer(tag, err_busy);
      auto* tcb = pointer<tcb_def>(GETPOOL(&pool_head, sizeof(tcb_def)));
      tcb->tag = tag;
      tcb->expired = 0;
      tcb->request = request;
      tcb->thread = address32(Thread_Create(reserve, address32(tcb), $DBL(part), 0));
      threads = threads + 1;
      break;
    }
    case op_deliver:
      if (as_unsigned(as_unsigned(on_hand[part]) + request.quantity) > 32767) {
        return answer(tag, err_bad_request);
      }
      on_hand[part] = on_hand[part] + request.quantity;
      wake_all();
      answer(tag, 0);
      break;
    default:
      answer(tag, err_bad_request);
  }
}

void take_system_message(Int tag) {
  const auto& message = buffer.system.u_z_msg;
  switch (message.z_msgnumber[0]) {
    case ZSYS_VAL_SMSG_OPEN:
      openers = openers + 1;
      break;
    case ZSYS_VAL_SMSG_CLOSE:
      openers = openers - 1;
      break;
    case ZSYS_VAL_SMSG_TIMESIGNAL:
      pointer<tcb_def>(message.z_timesignal.z_parm2)->expired = -1;
      wake_all();
      break;
    default:
      break;
  }
  answer(tag, 0);
}

int stock(int /*argc*/, char** /*argv*/) {
  Array<Int, 0, 16> info;
  Int file;
  Int count;

  DEFINEPOOL(&pool_head, &pool, $UDBL(pool_words * 2));
  if (FILE_OPEN_("$RECEIVE", 8, &file, , , 1, max_threads + 1)) PROCESS_STOP_(, , 1);
  do {
    READUPDATEX(file, &buffer, 250);
    const ConditionCode cc = AWAITIOX(&file, , &count);
    if (cc.less()) PROCESS_STOP_(, , 1);
    FILE_GETRECEIVEINFO_(&info);
    if (cc.greater()) {
      take_system_message(info[2]);
    } else {
      take_request(count, info[2]);
    }
    Thread_Dispatch();
  } while (openers != 0);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 || std::getenv("GUARDIAN_NAME") == nullptr) {
    std::fputs("usage: GUARDIAN_NAME='$STOCK' stock\nServes until its last opener has gone.\n",
               stderr);
    return 2;
  }
  return Guardian_Run_32(stock, argc, argv);
}
