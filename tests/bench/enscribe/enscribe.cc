// Enscribe files, through the disk process. Records have 64 bytes, the first 8 being the key.
//
// A read is KEYPOSITIONX, exact, to a key drawn at random from the whole file, and READX. Its peer
// is a waited WRITEREADX of 64 bytes to a server that only replies. As in the `guardian` benchmark,
// the two processes share one core, which is the harder comparison. Each file has a disk process of
// its own, which stays through all the repeats, and is in Linux's cache.
//
// A transaction is BEGINTRANSACTION, WRITEX of a new record with a random key, and ENDTRANSACTION
// with its AWAITIOX. Each of 50 swapped threads has its own open. The peer inserts the same records
// into a WITHOUT ROWID table by a prepared statement, each in a transaction of its own, with a
// write-ahead log, synchronous=FULL and exclusive locking. Neither side is pinned.

#define GUARDIAN_ALL_NAMES
#include <cextdecs.h>
#include <fcntl.h>
#include <guardian.h>
#include <sqlite3.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <threadimp.h>
#include <unistd.h>
#include <zsysc.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "porting/enscribe/client/catalog.h"
#include "tests/bench/harness.h"
#include "tests/bench/server_process.h"

namespace {

constexpr int kKeyBytes = 8;
constexpr int kRecordBytes = 64;
constexpr int kThreads = 50;

using Record = std::array<char, kRecordBytes>;

std::string folder;
std::mt19937_64 generator(1);

using bench::require;

Record record_of(std::uint64_t number) {
  Record record;
  record.fill('r');
  const std::uint64_t key = htobe64(number);
  std::memcpy(record.data(), &key, kKeyBytes);
  return record;
}

// A process that prepares once, and then measures whenever it is asked to.
class Side {
 public:
  explicit Side(const std::function<bench::Measurement()>& prepare) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "socketpair");
    child_ = fork();
    socket_ = ends[child_ == 0];
    close(ends[child_ != 0]);
    if (child_ != 0) {
      measure();  // A warm-up.
      return;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bench::Measurement measurement = prepare();
    for (char request = 0; read(socket_, &request, 1) == 1;) {
      const double result = measurement();
      require(write(socket_, &result, sizeof(result)) == sizeof(result), "write");
    }
    _exit(0);
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;

  ~Side() {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
    close(socket_);
  }

  [[nodiscard]] bench::Measurement measurement() const {
    return [this] { return measure(); };
  }

 private:
  double measure() const {  // NOLINT(modernize-use-nodiscard)
    double result = 0;
    require(write(socket_, "", 1) == 1 && read(socket_, &result, sizeof(result)) == sizeof(result),
            "a measurement");
    return result;
  }

  pid_t child_;
  int socket_;
};

template <class Call>
bench::Measurement timing_of(Call call) {
  return [call] {
    constexpr int kCalls = 10000;
    return bench::nanoseconds_per(kCalls, [&] {
      for (int i = 0; i < kCalls; ++i) call();
    });
  };
}

void create_in(const std::string& root, std::uint16_t options) {
  setenv("GUARDIAN_ROOT", (folder + '/' + root).c_str(), 1);
  std::string name = "DATA";
  require(enscribe::create_file(name, {.structure = enscribe::Structure::kKeySequenced,
                                       .options = options,
                                       .record_length = kRecordBytes,
                                       .key_length = kKeyBytes,
                                       .primary_extent = 10000}) == 0,
          "creating");
}

short open_data() {
  short file = -1;
  require(FILE_OPEN_("DATA", 4, &file) == 0, "FILE_OPEN_");
  return file;
}

// ---- Reading ----

bench::Measurement prepare_reads(int records) {
  bench::pin(true);  // The disk process inherits that.
  create_in(std::to_string(records), 0);
  {
    enscribe::Loader loader;
    require(loader.start("DATA") == 0, "loading");
    for (int i = 0; i < records; ++i) {
      require(loader.add({record_of(i).data(), kRecordBytes}) == 0, "loading");
    }
    require(loader.finish() == 0, "loading");
  }
  return timing_of([records, file = open_data()] {
    constexpr short kExact = 2;
    const Record wanted = record_of(generator() % records);
    Record found;
    require(KEYPOSITIONX(file, wanted.data(), , , kExact) == CCE &&
                READX(file, found.data(), kRecordBytes) == CCE && found == wanted,
            "READX");
  });
}

[[noreturn]] void echo() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv("GUARDIAN_NAME", "$ECHO", 1);
  short file = -1;
  require(FILE_OPEN_("$RECEIVE", 8, &file, , , , 1, ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) == 0,
          "$RECEIVE");
  for (Record record;;) {
    READUPDATEX(file, record.data(), kRecordBytes);
    REPLYX(record.data(), kRecordBytes);
  }
}

bench::Measurement prepare_round_trips() {
  bench::pin(true);
  if (fork() == 0) echo();
  short file = -1;
  for (int tries = 0; tries < 1000 && FILE_OPEN_("$ECHO", 5, &file) != 0; ++tries) {
    PROCESS_DELAY_(1000);
  }
  return timing_of([file] {
    Record record = record_of(generator());
    require(WRITEREADX(file, record.data(), kRecordBytes, kRecordBytes) == CCE, "WRITEREADX");
  });
}

// Since it started, and so with the loading of the file.
double peak_mebibytes_of_disk_process(int records) {
  const std::string path = folder + '/' + std::to_string(records) + "/.enscribe/DISK.lock";
  const int lock = open(path.c_str(), O_RDWR | O_CLOEXEC);
  struct flock holder{};
  holder.l_type = F_WRLCK;
  require(fcntl(lock, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK, "finding the process");
  close(lock);
  std::ifstream status("/proc/" + std::to_string(holder.l_pid) + "/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  double kibibytes = 0;
  require(static_cast<bool>(status >> kibibytes), "reading VmHWM");
  return kibibytes / 1024;
}

void compare_reads(const bench::Suite& suite) {
  constexpr const char* kRead = "position and read among 1,000,000";
  constexpr const char* kMemory = "peak memory of the disk process, 1,000,000";
  if (!suite.selected(kRead) && !suite.selected(kMemory)) return;
  const Side million([] { return prepare_reads(1'000'000); });
  const Side tenth([] { return prepare_reads(100'000); });
  const Side bare(prepare_round_trips);
  suite.compare(kRead, "ns", million.measurement(),
                {{"round trip", bare.measurement(), bench::at_most(1.6)},
                 {"100,000 records", tenth.measurement(), bench::at_most(1.3)}});
  suite.compare(
      kMemory, "MiB", [] { return peak_mebibytes_of_disk_process(1'000'000); },
      {{"100,000 records", [] { return peak_mebibytes_of_disk_process(100'000); }}}, 1);
}

// ---- Committing ----

void commit(intptr_t file, intptr_t tfile, intptr_t count) {
  for (int i = 0; i < count; ++i) {
    const Record record = record_of(generator());
    auto completed = static_cast<short>(tfile);
    require(BEGINTRANSACTION() == 0 && WRITEX(file, record.data(), kRecordBytes) == CCE &&
                ENDTRANSACTION() == 0 && AWAITIOX(&completed) == CCE,
            "a transaction");
  }
}

bench::Measurement prepare_transactions() {
  create_in("transactions", enscribe::kAudited);
  short tfile = -1;
  require(Guardian_Park_Threads() == 0 && FILE_OPEN_("$TMP", 4, &tfile, , , kThreads) == 0, "$TMP");
  std::array<short, kThreads> files{};
  for (short& file : files) file = open_data();
  return [files, tfile] {
    constexpr int kEach = 60;
    for (const short file : files) Thread_Create(commit, file, tfile, kEach);
    return 1e9 / bench::nanoseconds_per(std::size_t{kThreads} * kEach, Thread_Run);
  };
}

bench::Measurement prepare_sqlite() {
  sqlite3* database = nullptr;
  sqlite3_stmt* insert = nullptr;
  require(sqlite3_open((folder + "/peer").c_str(), &database) == SQLITE_OK &&
              sqlite3_exec(database,
                           "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                           "PRAGMA synchronous = FULL;"
                           "CREATE TABLE data (key BLOB PRIMARY KEY, record BLOB) WITHOUT ROWID",
                           nullptr, nullptr, nullptr) == SQLITE_OK &&
              sqlite3_prepare_v2(database, "INSERT INTO data VALUES (?, ?)", -1, &insert,
                                 nullptr) == SQLITE_OK,
          "SQLite");
  return [insert] {
    // The first run fills the log, which is faster to write again than to lengthen.
    constexpr int kCommits = 1000;
    return 1e9 / bench::nanoseconds_per(kCommits, [&] {
             for (int i = 0; i < kCommits; ++i) {
               const Record record = record_of(generator());
               sqlite3_bind_blob(insert, 1, record.data(), kKeyBytes, SQLITE_STATIC);
               sqlite3_bind_blob(insert, 2, record.data(), kRecordBytes, SQLITE_STATIC);
               require(sqlite3_step(insert) == SQLITE_DONE, "INSERT");
               sqlite3_reset(insert);
             }
           });
  };
}

void compare_commits(const bench::Suite& suite) {
  constexpr const char* kName = "durable transactions a second, 50 threads";
  if (!suite.selected(kName)) return;
  const Side ours(prepare_transactions);
  const Side peer(prepare_sqlite);
  suite.compare(kName, "", ours.measurement(),
                {{"SQLite, one by one", peer.measurement(), bench::at_least(5)}}, 5);
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Suite suite("Enscribe", argc, argv);
  // Not /tmp, which is often in memory.
  folder = "/var/tmp/enscribe-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "mkdtemp");
  setenv("GUARDIAN_DIR", folder.c_str(), 1);
  unsetenv("GUARDIAN_NAME");
  compare_commits(suite);
  compare_reads(suite);
  std::filesystem::remove_all(folder);
}
