// What the three processes share.
//
//   requester --WRITEX and WRITEREADX, nowait--> $BANK --WRITEX, nowait--> $AUTH

#ifndef SAMPLES_BANK_BANK_H_
#define SAMPLES_BANK_BANK_H_

#include <cextdecs.h>
#include <tal/fixed.h>

#include <cstdint>

namespace bank {

using Money = tal::Fixed<2>;

constexpr int kAccounts = 100;
constexpr Money kOpeningBalance = 1000;
constexpr int kNowaitDepth = 15;
constexpr int kMaxInFlight = 14 * kNowaitDepth;

struct Request {
  enum class Kind : std::int32_t {
    kTransfer,
    kWasPosted,  // Answers kDone if the transfer with this id went through.
    kBalance,    // Of the account `from`; it comes back in `amount`.
  };

  Kind kind;
  std::int32_t id;
  std::int32_t from;
  std::int32_t to;
  Money amount;
};

// The error_return of a reply. Guardian leaves 300 to 511 to applications.
enum Outcome : short {
  kDone = 0,
  kBadRequest = 300,
  kNoFunds,
  kDeclined,
  kTimedOut,
  kCancelled,
  kBusy,
  kUnavailable,
};

void run_authorizer();
void run_server();
bool run_requester(int transfers, int in_flight);

// Ends the process if a call on `file` has failed.
void check(_cc_status status, short file, const char* call);
short last_error(short file);

// Opens $RECEIVE, with messages about cancellations.
void open_receive(int nowait_depth, int receive_depth);

// A nowait open whose operations complete in any order. It waits for the process to start.
short open_process(const char* name);

}  // namespace bank

#endif  // SAMPLES_BANK_BANK_H_
