// Moves money between the accounts that accounts.py makes and audits.
//
//   bank server                           a Pathway server, which makes one leg of a transfer
//   bank pathsend SEED THREADS TRANSFERS  each thread makes transfers, a server making each leg
//   bank direct SEED THREADS TRANSFERS    the same, but it makes the legs itself
//
// A requester prints "committed ID" once ENDTRANSACTION has said so, and "aborted ID" if the
// transfer must never appear. It prints nothing if it cannot know.

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>
#include <guardian.h>
#include <threadimp.h>
#include <unistd.h>
#include <zsysc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

namespace {

constexpr int kAccounts = 40;
constexpr short kOutcomeUnknown = 91;

struct Leg {
  int id;
  int account;
  int amount;
  int error;
};

// Whatever fails, it starts again with new opens.
class Books {
 public:
  ~Books() { close(); }

  short post(const Leg& leg) {
    const short error = try_to_post(leg);
    if (error != 0) close();
    return error;
  }

 private:
  short try_to_post(const Leg& leg) {
    short error = 0;
    if (accounts_ < 0) error = FILE_OPEN_("ACCOUNTS", 8, &accounts_);
    if (error == 0 && history_ < 0) error = FILE_OPEN_("HISTORY", 7, &history_);
    char text[64] = {};
    std::snprintf(text, sizeof(text), "%02d", leg.account);
    if (error == 0) error = FILE_SETKEY_(accounts_, text, 2);
    if (error == 0) error = FILE_READUPDATELOCK64_(accounts_, text, 12);
    if (error != 0) return error;
    std::snprintf(text, sizeof(text), "%02d %09d", leg.account, std::stoi(text + 3) + leg.amount);
    error = FILE_WRITEUPDATEUNLOCK64_(accounts_, text, 12);
    const int size = std::snprintf(text, sizeof(text), "%d %d %d", leg.id, leg.account, leg.amount);
    return error != 0 ? error : FILE_WRITE64_(history_, text, size);
  }

  void close() {
    for (short* file : {&accounts_, &history_}) {
      if (*file >= 0) FILE_CLOSE_(*file);
      *file = -1;
    }
  }

  short accounts_ = -1;
  short history_ = -1;
};

int serve() {
  short receive = -1;
  if (FILE_OPEN_("$RECEIVE", 8, &receive, , , , 1) != 0) return 1;
  Books books;
  for (int opens = 0;;) {
    union {
      Leg leg;
      short number;
      char bytes[ZSYS_VAL_SMSG_LEN];
    } message{};
    const short error = READUPDATEXL(0, message.bytes, sizeof(message));
    if (error == 0) message.leg.error = books.post(message.leg);
    if (error != 0 && error != 6) return 1;
    if (error == 6 && message.number == ZSYS_VAL_SMSG_OPEN) ++opens;
    REPLYXL(message.bytes, error == 0 ? sizeof(Leg) : 0);
    if (error == 6 && message.number == ZSYS_VAL_SMSG_CLOSE && --opens == 0) return 0;
  }
}

bool is_direct = false;
short tfile = -1;

void report(const char* outcome, int id) {
  const std::string line = outcome + std::to_string(id) + '\n';
  if (write(STDOUT_FILENO, line.data(), line.size()) != std::ssize(line)) std::abort();
}

bool post(Books& books, Leg leg) {
  if (is_direct) return books.post(leg) == 0;
  return SERVERCLASS_SEND_("$BANK", 5, "TELLER", 6, reinterpret_cast<char*>(&leg), sizeof(leg),
                           sizeof(leg)) == 0 &&
         leg.error == 0;
}

void make_transfers(intptr_t first_id, intptr_t count, intptr_t /*unused*/) {
  std::minstd_rand generator(first_id);
  const auto below = [&](int limit) { return static_cast<int>(generator() % limit); };
  Books books;
  for (int id = static_cast<int>(first_id); id < first_id + count; ++id) {
    // In ascending order, since nothing detects a deadlock.
    const int from = below(kAccounts - 1);
    const int to = from + 1 + below(kAccounts - 1 - from);
    const int amount = below(199) - 99;
    const bool has_begun = BEGINTRANSACTION() == 0;
    const bool is_posted =
        has_begun && post(books, {id, from, -amount, 0}) && post(books, {id, to, amount, 0});
    if (!is_posted || below(10) == 0) {
      ABORTTRANSACTION();
      report("aborted ", id);
      if (!is_posted) PROCESS_DELAY_(5000);
      continue;
    }
    short error = ENDTRANSACTION();
    short file = tfile;
    if (error == 0) error = AWAITIOXL(&file);
    if (error != kOutcomeUnknown) report(error == 0 ? "committed " : "aborted ", id);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) return serve();
  if (argc != 5) return 2;
  is_direct = argv[1] == std::string("direct");
  const int threads = std::stoi(argv[3]);
  if (Guardian_Park_Threads() != 0 || FILE_OPEN_("$TMP", 4, &tfile, , , threads) != 0) return 1;
  for (int thread = 0; thread < threads; ++thread) {
    const int first_id = (std::stoi(argv[2]) * 10 + thread) * 100000;
    Thread_Create(make_transfers, first_id, std::stoi(argv[4]), 0);
  }
  Thread_Run();
}
