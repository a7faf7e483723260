// $BANK: the classic NonStop server. One loop waits in AWAITIOX, and each transfer has a swapped
// thread. Nothing is locked, since no thread is interrupted between its waits.

#include <threadimp.h>
#include <zsysc.h>

#include <cstdio>
#include <unordered_set>

#include "samples/bank/bank.h"

namespace bank {
namespace {

// A few tags are always left for system messages, or no timeout could be read.
constexpr int kReceiveDepth = kMaxInFlight + kNowaitDepth;
constexpr int kMaxThreads = kReceiveDepth - 2;
constexpr int kPatience = 5;  // Hundredths of a second.

// One for each message tag. The buffer of a nowait call cannot be a swapped thread's local.
struct Task {
  ThreadImp* waiting;
  Request request;
  Outcome outcome;
};

Task tasks[kReceiveDepth];
short authorizer_files[kReceiveDepth / kNowaitDepth];
Money balances[kAccounts];
std::unordered_set<std::int32_t> posted;
int openers = 0;
int threads = 0;
int most_threads = 0;

union {
  Request request;
  zsys_ddl_smsg_def system;
} message;

short authorizer_file(int tag) { return authorizer_files[tag / kNowaitDepth]; }

// To CANCELREQ, an I/O tag of 0 means any.
int io_tag(int tag) { return tag + 1; }

void wake(int tag, Outcome outcome) {
  tasks[tag].outcome = outcome;
  Thread_Ready(tasks[tag].waiting);
  tasks[tag].waiting = nullptr;
}

void interrupt(int tag, Outcome outcome) {
  if (tasks[tag].waiting == nullptr) return;
  check(CANCELREQ(authorizer_file(tag), io_tag(tag)), authorizer_file(tag), "CANCELREQ");
  wake(tag, outcome);
}

// ---- In a thread ----

Outcome authorize(int tag) {
  Task& task = tasks[tag];
  if (_status_lt(WRITEX(authorizer_file(tag), &task.request, sizeof(Request), , io_tag(tag)))) {
    return kUnavailable;
  }
  short timer = 0;
  SIGNALTIMEOUT(kPatience, tag, , &timer);
  task.waiting = Thread_Current();
  Thread_Suspend();
  if (task.outcome != kTimedOut) CANCELTIMEOUT(timer);
  return task.outcome;
}

Outcome transfer(int tag) {
  const Request request = tasks[tag].request;
  if (balances[request.from] < request.amount) return kNoFunds;
  // Debited first, so that no other thread can spend the money during the wait.
  balances[request.from] -= request.amount;
  const Outcome outcome = authorize(tag);
  balances[outcome == kDone ? request.to : request.from] += request.amount;
  if (outcome == kDone) posted.insert(request.id);
  return outcome;
}

void serve_transfer(intptr_t tag, intptr_t /*unused*/, intptr_t /*unused*/) {
  const Outcome outcome = transfer(static_cast<int>(tag));
  check(REPLYX(, , , tag, outcome), 0, "REPLYX");
  --threads;
}

// ---- In the master ----

void on_system_message(const zsys_ddl_smsg_def& system) {
  switch (system.u_z_msg.z_msgnumber[0]) {
    case ZSYS_VAL_SMSG_OPEN:
      ++openers;
      break;
    case ZSYS_VAL_SMSG_CLOSE:
      --openers;
      break;
    case ZSYS_VAL_SMSG_TIMESIGNAL:
      interrupt(system.u_z_msg.z_timesignal.z_parm1, kTimedOut);
      break;
    case ZSYS_VAL_SMSG_QMSGCANCELLED:
      interrupt(system.u_z_msg.z_qmsgcancelled.z_tag, kCancelled);
      break;
    default:
      break;
  }
}

bool is_account(std::int32_t number) { return number >= 0 && number < kAccounts; }

void on_request(Request& request, int count, short tag) {
  Outcome outcome = kDone;
  if (count != sizeof(request) || !is_account(request.from) || !is_account(request.to) ||
      request.amount < 0) {
    outcome = kBadRequest;
  } else if (request.kind == Request::Kind::kBalance) {
    request.amount = balances[request.from];
  } else if (request.kind == Request::Kind::kWasPosted) {
    outcome = posted.contains(request.id) ? kDone : kCancelled;
  } else if (threads < kMaxThreads && Thread_Create(serve_transfer, tag, 0, 0) != nullptr) {
    tasks[tag].request = request;
    if (++threads > most_threads) most_threads = threads;
    return;
  } else {
    outcome = kBusy;
  }
  check(REPLYX(&request, sizeof(request), , tag, outcome), 0, "REPLYX");
}

void on_receive(_cc_status status, int count) {
  check(status, 0, "AWAITIOX");
  zsys_ddl_receiveinformation_def info;
  FILE_GETRECEIVEINFO_(&info);
  if (_status_gt(status)) {
    on_system_message(message.system);
    check(REPLYX(, , , info.z_messagetag), 0, "REPLYX");
  } else {
    on_request(message.request, count, info.z_messagetag);
  }
  check(READUPDATEX(0, &message, sizeof(message)), 0, "READUPDATEX");
}

}  // namespace

void run_server() {
  Thread_Module_Init(nullptr);
  for (Money& balance : balances) balance = kOpeningBalance;
  open_receive(1, kReceiveDepth);
  for (short& file : authorizer_files) file = open_process("$AUTH");
  check(READUPDATEX(0, &message, sizeof(message)), 0, "READUPDATEX");
  do {
    short file = -1;
    unsigned short count = 0;
    std::int32_t tag = 0;
    const _cc_status status = AWAITIOX(&file, , &count, &tag);
    if (file <= 0) {
      on_receive(status, count);
    } else {
      const short error = last_error(file);
      wake(tag - 1, error == kDone || error == kDeclined ? Outcome{error} : kUnavailable);
    }
    Thread_Dispatch();
  } while (openers > 0 || threads > 0);
  std::printf("$BANK had up to %d swapped threads at once.\n", most_threads);
}

}  // namespace bank
