// Audited files, the TFILE, transactions across servers, and what aborts them.

#include <fcntl.h>
#include <threadimp.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "tests/porting/enscribe/scenarios/parts.h"

using namespace parts;
using scenario::await;
using scenario::last_error;

namespace {

long long transid() {
  long long id = 0;
  GETTRANSID(reinterpret_cast<short*>(&id));
  return id;
}

short status_of(long long id) {
  short status = 0;
  EXPECT_EQ(STATUSTRANSACTION(&status, id), 0);
  return status;
}

// Does what a request's first letter says, and replies with its transaction's id:
// Insert the rest, Abort after that, Die after that, Hold it unanswered, or Forward it to $LAST.
[[noreturn]] void serve() {
  const short file = scenario::open("PARTS");
  for (;;) {
    scenario::Received request = scenario::receive();
    const long long id = transid();
    const char verb = request.text.at(0);
    short error = 0;
    if (verb == 'F') {
      const short next_server = scenario::open("$LAST");
      error = put(next_server, request.text.substr(1)) == 201 ? 301 : 0;
      FILE_CLOSE_(next_server);
    } else {
      error = put(file, request.text.substr(1));
    }
    if (verb == 'A') EXPECT_EQ(ABORTTRANSACTION(), 0);
    if (verb == 'E') error = ENDTRANSACTION();
    if (verb == 'D') raise(SIGKILL);
    if (verb != 'H') REPLYX(reinterpret_cast<const char*>(&id), sizeof(id), , request.tag(), error);
    EXPECT(verb == 'H' || transid() == 0);
  }
}

short start_server(const char* name, int nowait_depth = 0) {
  scenario::spawn_server(name, 2, scenario::kQuiet, serve);
  return scenario::open(name, nowait_depth);
}

// Waits until the record is locked by another process's insert.
void await_insert() {
  while (locks().empty()) usleep(1000);
}

pid_t disk_process() {
  const int fd = ::open((root() + "/.enscribe/DISK.lock").c_str(), O_RDWR);
  struct flock lock{};
  lock.l_type = F_WRLCK;
  EXPECT_EQ(fcntl(fd, F_GETLK, &lock), 0);
  close(fd);
  return lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

void await_no_disk_process() {
  while (disk_process() != 0) usleep(2000);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(transactions)

DISK_SCENARIO(an_audited_file_needs_a_transaction_and_locks) {
  const short file = open_parts(kAudited);
  EXPECT_EQ(put(file, "NEWNO"), 75);
  EXPECT_TEXT(next_locked(file), "#75");
  EXPECT_EQ(FILE_RENAME_(file, "OTHER", 5), 80);
  EXPECT_EQ(BEGINTRANSACTION(), 0);
  EXPECT_EQ(BEGINTRANSACTION(), 83);
  const long long id = transid();
  EXPECT_EQ(position(file, "ABA"), 0);
  EXPECT_EQ(update(file, "ABAXX"), 79);
  EXPECT_TEXT(current_locked(file), "ABAEA");
  EXPECT_EQ(WRITEUPDATEUNLOCKX(file, "ABAXX", 5), CCE);
  EXPECT_TEXT(reads(file, "XX", kExact, kRegion), "ABA");
  const pid_t other = scenario::spawn(nullptr, [] {
    const short own = scenario::open("PARTS");
    EXPECT(transid() == 0 && SETMODE(own, 4, 1) == CCE);
    EXPECT_TEXT(find(own, "ABA"), "#73");
    EXPECT_EQ(SETMODE(own, 4, 2), CCE);
    EXPECT_TEXT(find(own, "ABA"), "ABAXX");
  });
  EXPECT_EQ(scenario::exit_status(other), 0);
  EXPECT_EQ(status_of(id), 1);
  EXPECT_EQ(ABORTTRANSACTION(), 0);
  EXPECT_EQ(status_of(id), 5);
  EXPECT_TEXT(find(file, "ABA"), "ABAEA");
  EXPECT_TEXT(reads(file, "", 0, kRegion), "ABA ABC AAA ABB");
  EXPECT(ENDTRANSACTION() == 75 && ABORTTRANSACTION() == 75);
}

DISK_SCENARIO(an_uncommitted_delete_holds_up_only_exact_reads) {
  const short file = open_parts(kAudited);
  int tag = 0;
  EXPECT_EQ(BEGINTRANSACTION(&tag), 0);
  EXPECT_TEXT(next_locked(file), "AAANO");
  EXPECT_EQ(update(file, ""), 0);
  EXPECT_EQ(put(file, "ABAXX"), 10);
  EXPECT_EQ(locks().size(), 2);
  EXPECT_EQ(UNLOCKFILE(file), CCE);
  EXPECT_EQ(locks().size(), 1);
  EXPECT(RESUMETRANSACTION(0) == 0 && SETMODE(file, 4, 1) == CCE);
  EXPECT_TEXT(find(file, "AAA"), "#73");
  EXPECT_TEXT(next(file), "#73");
  EXPECT_TEXT(reads(file, ""), "ABA ABB ABC ACA");
  EXPECT_TEXT(reads(file, "NO", kExact, kRegion), "ABB");
  EXPECT_EQ(FILE_CLOSE_(file), 0);
  EXPECT_EQ(FILE_PURGE_("PARTS", 5), 12);
  EXPECT_EQ(open_as("PARTS", 0, 1), -12);
  EXPECT(RESUMETRANSACTION(tag) == 0 && ENDTRANSACTION() == 0);
  EXPECT_TEXT(find(open_as("PARTS", 0, 1), "AAA"), "#11");
}

DISK_SCENARIO(an_abort_leaves_the_eof_alone) {
  for (const auto& [name, type] :
       {std::pair{"E", kEntrySequenced}, {"R", kRelative}, {"U", kUnstructured}}) {
    EXPECT_EQ(create(name, type, kAudited), 0);
    const short file = scenario::open(name);
    EXPECT(BEGINTRANSACTION() == 0 && put(file, "kept") == 0 && ENDTRANSACTION() == 0);
    EXPECT(BEGINTRANSACTION() == 0 && put(file, "more") == 0 && POSITION(file, 0) == CCE);
    EXPECT(current_locked(file, 4) == "kept" && update(file, "lost") == 0);
    EXPECT(current(file, 4) == "lost" && ABORTTRANSACTION() == 0);
    EXPECT(BEGINTRANSACTION() == 0 && POSITION(file, -1) == CCE && put(file, "last") == 0);
    EXPECT_EQ(item<int>(file, 12), type == kUnstructured ? 8 : 2);
    EXPECT(ENDTRANSACTION() == 0 && POSITION(file, 0) == CCE);
    if (type == kUnstructured) {
      EXPECT_TEXT(next(file), "keptmorelast");
    } else {
      EXPECT_TEXT(reads(file), type == kRelative ? "kep las" : "kep  las");
    }
  }
}

DISK_SCENARIO(a_transaction_travels_through_servers) {
  const short file = open_parts(kAudited);
  start_server("$LAST");
  const short server = start_server("$FIRST");
  EXPECT_EQ(BEGINTRANSACTION(), 0);
  const long long id = transid();
  char message[8] = "IONENO";
  EXPECT_EQ(WRITEREADX(server, message, 6, 8), CCE);
  EXPECT(std::memcmp(message, &id, sizeof(id)) == 0);
  EXPECT_EQ(put(server, "FITWONO"), 0);
  EXPECT_EQ(put(server, "EENDNO"), 78);
  EXPECT_TEXT(find(file, "TWO"), "TWONO");
  EXPECT_EQ(SETMODE(server, 117, 1), CCE);
  EXPECT_EQ(put(server, "INOTNO"), 75);
  EXPECT_EQ(ENDTRANSACTION(), 0);
  EXPECT_EQ(status_of(id), 3);
  EXPECT_TEXT(reads(file, "E"), "END ONE TWO");
  EXPECT(locks().empty());
}

DISK_SCENARIO(a_server_at_any_depth_can_abort_or_die) {
  const short file = open_parts(kAudited);
  start_server("$LAST");
  const short server = start_server("$FIRST");
  int tag = 0;
  EXPECT(BEGINTRANSACTION(&tag) == 0 && put(server, "FANEWNO") == 0);
  EXPECT_EQ(put(file, "OWNNO"), 97);
  EXPECT_EQ(RESUMETRANSACTION(tag), 97);
  EXPECT_EQ(ENDTRANSACTION(), 97);
  EXPECT(BEGINTRANSACTION() == 0 && put(server, "FDNEWNO") == 301);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT(BEGINTRANSACTION() == 0 && put(server, "DNEWNO") == 201);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT_TEXT(reads(file, "B"), "");
}

DISK_SCENARIO(a_forwarder_with_no_disk_file_passes_the_abort_back) {
  const short file = open_parts(kAudited);
  start_server("$LAST");
  scenario::spawn_server("$RELAY", 1, scenario::kQuiet, [] {
    const short last = scenario::open("$LAST");
    put(last, scenario::receive().text);
    REPLYX();
    pause();
  });
  EXPECT(BEGINTRANSACTION() == 0 && put(scenario::open("$RELAY"), "DNEWNO") == 0);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT_TEXT(find(file, "NEW"), "#11");
}

DISK_SCENARIO(cancelling_a_request_aborts) {
  const short file = open_parts(kAudited);
  const short server = start_server("$SLOW", 1);
  EXPECT(BEGINTRANSACTION() == 0 && WRITEX(server, "HNEWNO", 6) == CCE);
  await_insert();
  EXPECT_EQ(await(server, 1).error, 40);
  EXPECT(locks().empty());
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT_TEXT(find(file, "NEW"), "#11");
}

DISK_SCENARIO(a_time_limit_ends_a_deadlock) {
  open_parts(kAudited);
  const short tfile = scenario::open("$TMP", 2);
  const short files[] = {scenario::open("PARTS", 1), scenario::open("PARTS", 1)};
  const char* keys[] = {"AAA", "ABA"};
  int tags[2] = {};
  for (int i = 0; i < 2; ++i) {
    EXPECT(BEGINTRANSACTION(&tags[i]) == 0 && position(files[i], keys[i]) == 0);
    EXPECT(LOCKREC(files[i]) == CCE && await(files[i]).error == 0);
  }
  for (int i = 0; i < 2; ++i) {
    EXPECT(RESUMETRANSACTION(tags[i]) == 0 && position(files[i], keys[1 - i]) == 0);
    EXPECT_EQ(LOCKREC(files[i]), CCE);
  }
  EXPECT_EQ(await(files[0], 1).error, 40);
  EXPECT_EQ(await(files[1]).error, 0);
  EXPECT_EQ(RESUMETRANSACTION(tags[0]), 90);
  EXPECT(ENDTRANSACTION() == 0 && await(tfile).error == 90);
  EXPECT_EQ(FILE_CLOSE_(tfile), 0);
  EXPECT(locks().empty() && transid() == 0);
}

DISK_SCENARIO(the_beginners_death_aborts) {
  const short file = open_parts(kAudited);
  const pid_t child = scenario::spawn(nullptr, [] {
    EXPECT(BEGINTRANSACTION() == 0 && put(scenario::open("PARTS"), "NEWNO") == 0);
    pause();
  });
  await_insert();
  scenario::kill_and_reap(child);
  EXPECT_TEXT(find(file, "NEW"), "#11");
}

DISK_SCENARIO(an_operator_and_old_age_abort) {
  setenv("GUARDIAN_AUTOABORT", "1", 1);
  create_parts(kAudited);
  const short file = scenario::open("PARTS");
  EXPECT(BEGINTRANSACTION() == 0 && put(file, "NEWNO") == 0);
  const short waited = enscribe::abort_transaction(locks().at(0).transaction);
  const short cause = ENDTRANSACTION();
  EXPECT(waited == 0 && (cause == 94 || cause == 96));
  int tag = 0;
  EXPECT(BEGINTRANSACTION(&tag) == 0 && put(file, "NEWNO") == 0 && RESUMETRANSACTION(0) == 0);
  EXPECT_TEXT(find(file, "NEW"), "#11");  // It waits for the lock.
  EXPECT_EQ(RESUMETRANSACTION(tag), 96);
}

DISK_SCENARIO(a_transaction_has_limits) {
  char name[] = "BIG";
  short length = 3;
  EXPECT_EQ(FILE_CREATE_(name, 3, &length, , 5000, , , 3, kAudited, 27000, 32768, 8, 0), 0);
  const short file = scenario::open("BIG");
  EXPECT_EQ(BEGINTRANSACTION(), 0);
  for (int i = 0; i < 5000; ++i) EXPECT_EQ(put(file, std::to_string(i)), 0);
  EXPECT_EQ(put(file, "one more"), 35);
  EXPECT_EQ(LOCKFILE(file), CCE);
  short error = 0;
  for (int i = 0; i < 3000 && error == 0; ++i) {
    error = put(file, std::to_string(i).append(26000, ' '));
  }
  EXPECT(error == 93 && ENDTRANSACTION() == 93);
  EXPECT_TEXT(reads(file), "");
}

DISK_SCENARIO(the_tfile_makes_the_end_nowait) {
  open_parts(kAudited);
  const short server = start_server("$SRV", 1);
  EXPECT_EQ(scenario::open("$TMP", 1001), -28);
  const short tfile = scenario::open("$TMP", 2);
  EXPECT_EQ(scenario::open("$TMP", 2), -12);
  int first = 0;
  EXPECT(BEGINTRANSACTION(&first) == 0 && BEGINTRANSACTION() == 0 && BEGINTRANSACTION() == 83);
  EXPECT(RESUMETRANSACTION(first) == 0 && WRITEX(server, "INEWNO", 6) == CCE);
  EXPECT_EQ(ENDTRANSACTION(), 81);
  EXPECT(await(server).error == 0 && ENDTRANSACTION() == 0);
  EXPECT_EQ(RESUMETRANSACTION(first), 76);
  const scenario::Completed done = await();
  EXPECT(done.file == tfile && done.error == 0 && done.tag == first);
  EXPECT_EQ(RESUMETRANSACTION(first), 78);
  EXPECT_TEXT(find(scenario::open("PARTS"), "NEW"), "NEWNO");
}

DISK_SCENARIO(a_server_chooses_among_its_messages) {
  open_parts(kAudited);
  scenario::open_self(0, 2);
  const pid_t requester = scenario::spawn(nullptr, [] {
    const short server = scenario::open("$SELF", 2);
    EXPECT(BEGINTRANSACTION() == 0 && WRITEX(server, "a", 1) == CCE);
    EXPECT(RESUMETRANSACTION(0) == 0 && WRITEX(server, "b", 1) == CCE);
    EXPECT(await(server).error == 0 && await(server).error == 0);
  });
  const short with = scenario::receive().tag();
  const short without = scenario::receive().tag();
  EXPECT(transid() == 0 && ACTIVATERECEIVETRANSID(with) == CCE && transid() != 0);
  const short file = scenario::open("PARTS", 1);
  EXPECT_EQ(WRITEX(file, "NEWNO", 5), CCE);
  EXPECT_STATUS(REPLYX(, , , with), CCL, 0, 81);
  EXPECT(await(file).error == 0 && ACTIVATERECEIVETRANSID(without) == CCE && transid() == 0);
  EXPECT(REPLYX(, , , with) == CCE && REPLYX(, , , without) == CCE);
  EXPECT_STATUS(ACTIVATERECEIVETRANSID(with), CCL, 0, 74);
  EXPECT_EQ(scenario::exit_status(requester), 0);
}

DISK_SCENARIO(each_parked_thread_has_its_own) {
  const short file = open_parts(kAudited);
  constexpr int kThreads = 20;
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  const auto count_up = [](intptr_t tfile, intptr_t commits, intptr_t) {
    const short own = scenario::open("PARTS");
    for (int round = 0; round < 3; ++round) {
      int tag = 0;
      EXPECT(transid() == 0 && BEGINTRANSACTION(&tag) == 0 && position(own, "AAA") == 0);
      std::string record = current_locked(own);
      ++record[4];
      EXPECT_EQ(update(own, record), 0);
      EXPECT_EQ(commits != 0 ? ENDTRANSACTION() : ABORTTRANSACTION(), 0);
      if (commits != 0) EXPECT_EQ(await(static_cast<short>(tfile)).tag, tag);
    }
  };
  const short tfile = scenario::open("$TMP", kThreads);
  for (int i = 0; i < kThreads; ++i) Thread_Create(count_up, tfile, i % 2, 0);
  EXPECT_EQ(Thread_Run(), 0);
  EXPECT_EQ(find(file, "AAA")[4], 'O' + (3 * kThreads / 2));
}

DISK_SCENARIO(a_thread_never_gets_another_threads_outcome) {
  open_parts(kAudited);
  EXPECT_EQ(Guardian_Park_Threads(), 0);
  static short tfile;
  static short file;
  static int tags[3];
  static int ended;
  tfile = scenario::open("$TMP", 3);
  file = scenario::open("PARTS");
  for (int& tag : tags) {
    EXPECT(BEGINTRANSACTION(&tag) == 0 && put(file, std::to_string(tag).append("XXNO")) == 0);
  }
  enum { kWaits, kCancels, kIsLate };
  const auto end = [](intptr_t role, intptr_t, intptr_t) {
    EXPECT(RESUMETRANSACTION(tags[role]) == 0 && ENDTRANSACTION() == 0);
    if (role == kWaits) EXPECT_EQ(await(tfile).tag, tags[role]);
    if (role == kCancels) EXPECT_EQ(CANCEL(tfile), CCE);
    if (role == kIsLate) ++ended, Thread_Suspend();
    EXPECT_EQ(await(tfile).error, 26);
  };
  ThreadImp* late = nullptr;
  for (const int role : {kWaits, kCancels, kIsLate}) late = Thread_Create(end, role, 0, 0);
  while (ended == 0) Thread_Sleep(100);
  // A dispatcher gets only the ending that its thread has not asked for.
  EXPECT_EQ(await().tag, tags[kIsLate]);
  Thread_Ready(late);
  EXPECT_EQ(Thread_Run(), 0);
}

DISK_SCENARIO(a_temporary_file_goes_when_its_last_transaction_has) {
  char name[40] = "$DATA";
  short length = 5;
  EXPECT_EQ(FILE_CREATE_(name, sizeof(name), &length, , , , , kRelative, kAudited), 0);
  const short file = scenario::open({name, static_cast<std::size_t>(length)});
  EXPECT(BEGINTRANSACTION() == 0 && put(file, "a") == 0 && FILE_CLOSE_(file) == 0);
  EXPECT(FILE_GETINFOBYNAME_(name, length) == 0 && ENDTRANSACTION() == 0);
  while (FILE_GETINFOBYNAME_(name, length) != 11) usleep(10'000);
}

DISK_SCENARIO(a_damaged_log_is_not_taken_for_a_short_one) {
  const pid_t writer = scenario::spawn(nullptr, [] {
    open_parts(kAudited);
    EXPECT_EQ(kill(disk_process(), SIGKILL), 0);
  });
  EXPECT_EQ(scenario::exit_status(writer), 0);
  await_no_disk_process();
  const int log = ::open((root() + "/.enscribe/store-wal").c_str(), O_RDWR);
  for (const short result : {-59, 1}) {
    char byte = 0;
    EXPECT(pread(log, &byte, 1, 5000) == 1 && (byte ^= 1, pwrite(log, &byte, 1, 5000)) == 1);
    EXPECT_EQ(scenario::open("PARTS"), result);
  }
  EXPECT_TEXT(reads(1), "AAA ABA ABB ABC ACA");
}

DISK_SCENARIO(opens_outlive_the_disk_process_unless_they_held_something) {
  const short file = open_parts(kAudited);
  EXPECT_EQ(create("PLAIN", kRelative), 0);
  const short locker = scenario::open("PLAIN");
  EXPECT(put(locker, "plain") == 0 && LOCKFILE(locker) == CCE);
  EXPECT(BEGINTRANSACTION() == 0 && put(file, "NEWNO") == 0);
  EXPECT_EQ(kill(disk_process(), SIGKILL), 0);
  await_no_disk_process();
  usleep(2000);  // Only a client that has been idle looks before it sends.
  EXPECT_EQ(put(file, "TWONO"), 78);
  EXPECT_EQ(ENDTRANSACTION(), 90);
  EXPECT_TEXT(reads(file, "AC"), "ACA");
  EXPECT_TEXT(current(locker), "#201");
  EXPECT_TEXT(next(scenario::open("PLAIN")), "plain");
}

DISK_SCENARIO(clients_that_start_together_share_a_disk_process_that_then_ends) {
  std::vector<pid_t> clients;
  for (char name[] = "F0"; name[1] < '4'; ++name[1]) {
    clients.push_back(scenario::spawn(nullptr, [&] { EXPECT_EQ(create(name, kRelative), 0); }));
  }
  for (const pid_t client : clients) EXPECT_EQ(scenario::exit_status(client), 0);
  await_no_disk_process();
  std::vector<std::string> names;
  EXPECT(enscribe::list_files("F?", names) == 0 && names.size() == 4);
}

BOOST_AUTO_TEST_SUITE_END()
