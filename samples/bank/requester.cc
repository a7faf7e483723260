// The requester: it keeps many transfers outstanding, gives up on some, and keeps books of its own
// from the replies. At the end they must agree with the bank's, account by account.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

#include "samples/bank/bank.h"

namespace bank {
namespace {

class Requester {
 public:
  explicit Requester(int in_flight) : slots_(in_flight), books_(kAccounts, kOpeningBalance) {
    for (int i = 0; i < in_flight; i += kNowaitDepth) files_.push_back(open_process("$BANK"));
  }

  ~Requester() {
    for (const short file : files_) FILE_CLOSE_(file);
  }

  void make_transfers(int count);
  bool audit();
  void report() const;

 private:
  struct Slot {
    Request request;
    bool busy;
  };

  struct Doubt {
    Request request;
    short file;
  };

  [[nodiscard]] short file_of(int slot) const { return files_[slot / kNowaitDepth]; }
  int random_below(int limit) { return rand_r(&seed_) % limit; }
  void start(int slot);
  int cancel_oldest();
  void record(const Request& transfer, short outcome);

  std::vector<short> files_;
  std::vector<Slot> slots_;
  std::vector<Money> books_;
  std::vector<Doubt> in_doubt_;
  std::map<short, int> outcomes_;
  std::int32_t started_ = 0;
  unsigned seed_ = 1;
};

// Sends a request and waits for its reply.
short ask(short file, Request& request) {
  check(WRITEREADX(file, &request, sizeof(request), sizeof(request)), file, "WRITEREADX");
  AWAITIOX(&file);
  return last_error(file);
}

void Requester::start(int slot) {
  slots_[slot] = {{Request::Kind::kTransfer, ++started_, random_below(kAccounts),
                   random_below(kAccounts), Money::from_stored(1 + random_below(500'00))},
                  true};
  check(WRITEX(file_of(slot), &slots_[slot].request, sizeof(Request), , slot + 1), file_of(slot),
        "WRITEX");
}

// Returns the slot that is now free, or -1.
int Requester::cancel_oldest() {
  int oldest = -1;
  for (int slot = 0; slot < std::ssize(slots_); ++slot) {
    if (slots_[slot].busy && (oldest < 0 || slots_[slot].request.id < slots_[oldest].request.id)) {
      oldest = slot;
    }
  }
  if (oldest < 0) return -1;
  check(CANCELREQ(file_of(oldest), oldest + 1), file_of(oldest), "CANCELREQ");
  // It may have been posted already. Only the bank knows.
  in_doubt_.push_back({slots_[oldest].request, file_of(oldest)});
  slots_[oldest].busy = false;
  return oldest;
}

void Requester::record(const Request& transfer, short outcome) {
  ++outcomes_[outcome];
  if (outcome != kDone) return;
  books_[transfer.from] -= transfer.amount;
  books_[transfer.to] += transfer.amount;
}

void Requester::make_transfers(int count) {
  for (int slot = 0; slot < std::ssize(slots_) && started_ < count; ++slot) start(slot);
  for (int ended = 1; ended <= count; ++ended) {
    int slot = ended % 250 == 0 ? cancel_oldest() : -1;
    if (slot < 0) {
      short file = -1;
      AWAITIOX(&file, , , &slot);
      slots_[--slot].busy = false;
      record(slots_[slot].request, last_error(file));
    }
    if (started_ < count) start(slot);
  }
  // By the same open, so that the question cannot overtake the cancellation.
  for (const Doubt& doubt : in_doubt_) {
    Request question = doubt.request;
    question.kind = Request::Kind::kWasPosted;
    record(doubt.request, ask(doubt.file, question));
  }
}

bool Requester::audit() {
  Money total = 0;
  int agreeing = 0;
  for (int account = 0; account < kAccounts; ++account) {
    Request request{Request::Kind::kBalance, 0, account, account, 0};
    if (ask(files_[0], request) == kDone && request.amount == books_[account]) ++agreeing;
    total += request.amount;
  }
  const Money opening = kOpeningBalance * kAccounts;
  std::printf("%d of %d accounts agree with the requester's books.\n", agreeing, kAccounts);
  std::printf("They hold %ld.%02ld in all, and opened with %ld.%02ld.\n", total.stored() / 100,
              total.stored() % 100, opening.stored() / 100, opening.stored() % 100);
  std::fflush(stdout);
  return agreeing == kAccounts && total == opening;
}

void Requester::report() const {
  const std::map<short, const char*> names = {
      {kDone, "posted"},        {kNoFunds, "lacked funds"}, {kDeclined, "declined"},
      {kTimedOut, "timed out"}, {kCancelled, "cancelled"},  {kBusy, "found the bank busy"}};
  for (const auto& [outcome, count] : outcomes_) {
    if (names.contains(outcome)) {
      std::printf("%9d %s\n", count, names.at(outcome));
    } else {
      std::printf("%9d failed with error %d\n", count, outcome);
    }
  }
}

}  // namespace

bool run_requester(int transfers, int in_flight) {
  Requester requester(in_flight);
  const long long start = JULIANTIMESTAMP(3);
  requester.make_transfers(transfers);
  std::printf("%d transfers in %lld ms:\n", transfers, (JULIANTIMESTAMP(3) - start) / 1000);
  requester.report();
  return requester.audit();
}

}  // namespace bank
