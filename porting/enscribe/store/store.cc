#include "porting/enscribe/store/store.h"

#include <endian.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <utility>

#include "porting/enscribe/protocol/codec.h"
#include "porting/enscribe/store/checked_pages.h"

namespace enscribe {

namespace {

// In the words of SQLite's header that are the application's.
constexpr std::uint32_t kFormat = 1;
constexpr std::uint32_t kMark = 0x456E7363;  // "Ensc"
constexpr int kFormatWord = 15;
constexpr int kMarkWord = 17;

constexpr const char* kSyncedSuffix = "-synced";
constexpr std::string_view kCountKey;  // The empty key is the store's own.
constexpr int kPagesInCopyStep = 128;

// The one connection owns the file, so a read takes no lock and the cache never goes stale. A
// commit only writes the log, which Store::sync then syncs; SQLite still syncs around a checkpoint.
constexpr const char* kSettings =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32768;"
    "PRAGMA secure_delete = OFF; PRAGMA trusted_schema = OFF; PRAGMA wal_autocheckpoint = 4000;"
    "PRAGMA journal_size_limit = 33554432; PRAGMA mmap_size = 0; PRAGMA temp_store = MEMORY;";

// For a file that gets its real name only when it is whole.
constexpr const char* kScratchSettings =
    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 4096; PRAGMA journal_mode = OFF;"
    "PRAGMA synchronous = OFF;";

[[noreturn]] void fail_with_errno(const char* what) {
  const int number = errno;
  throw StoreFailure(error_of_errno(number), std::string(what) + ": " + std::strerror(number));
}

[[noreturn]] void fail_as_damaged(const std::string& cause) {
  throw StoreFailure(kBadFile, std::string("the store is damaged: ").append(cause));
}

class PlainFile {
 public:
  explicit PlainFile(const std::string& path, int flags = O_RDONLY)
      : fd_(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    if (fd_ < 0) fail_with_errno("cannot open the store");
  }
  PlainFile(const PlainFile&) = delete;
  PlainFile& operator=(const PlainFile&) = delete;
  ~PlainFile() { close(fd_); }

  [[nodiscard]] int fd() const { return fd_; }
  void sync() const {
    if (fsync(fd_) != 0) fail_with_errno("cannot sync the store");
  }

 private:
  int fd_;
};

// SQLite takes a damaged frame for the end of its log, and drops the commits after it. So the store
// counts its commits, and a file beside it has a count that is known to have been synced. That file
// needs no sync of its own: a count that is too old, or is torn, proves nothing and harms nothing.
class SyncedCount {
 public:
  explicit SyncedCount(const std::string& path) : file_(path, O_RDWR | O_CREAT) {}

  [[nodiscard]] std::uint64_t get() const {
    std::uint64_t words[2] = {};
    const bool is_whole = pread(file_.fd(), words, sizeof(words), 0) == sizeof(words);
    return is_whole && words[0] == ~words[1] ? be64toh(words[0]) : 0;
  }

  void set(std::uint64_t count) const {
    const std::uint64_t words[2] = {htobe64(count), ~htobe64(count)};
    [[maybe_unused]] const ssize_t written = pwrite(file_.fd(), words, sizeof(words), 0);
  }

 private:
  PlainFile file_;
};

template <auto kRelease>
struct Release {
  void operator()(auto* object) const { kRelease(object); }
};
using Statement = std::unique_ptr<sqlite3_stmt, Release<sqlite3_finalize>>;

class Database {
 public:
  explicit Database(const std::string& path) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(
        path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
        checked_pages());
    handle_.reset(opened);
    check(result);
    sqlite3_extended_result_codes(opened, 1);
  }

  [[nodiscard]] sqlite3* get() const { return handle_.get(); }
  void run(const char* sql) const { check(sqlite3_exec(get(), sql, nullptr, nullptr, nullptr)); }

  [[nodiscard]] Statement prepare(const char* sql) const {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v3(get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    return Statement(statement);
  }

  void check(int result) const {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
    if (result == SQLITE_IOERR_DATA) fail_as_damaged("a page is missing, or fails its checksum");
    const std::string cause = sqlite3_errstr(result);
    switch (result & 0xFF) {
      case SQLITE_CORRUPT:
      case SQLITE_NOTADB:
      case SQLITE_ERROR:  // Our statements are sound, so the table is not.
        fail_as_damaged(cause);
      case SQLITE_FULL:
        throw StoreFailure(kNoDiskSpace, "the disk is full");
      case SQLITE_NOMEM:
        throw StoreFailure(kNoResources, cause);
      case SQLITE_BUSY:
        throw StoreFailure(kDeviceDown, "another program has the store open");
      case SQLITE_READONLY:
        throw StoreFailure(kSecurityViolation, cause);
      default:
        throw StoreFailure(error_of_errno(sqlite3_system_errno(get())), cause);
    }
  }

 private:
  std::unique_ptr<sqlite3, Release<sqlite3_close>> handle_;
};

// Under another name first, so that a store which is there is whole.
void create(const std::string& name) {
  const std::string scratch = name + ".new";
  unlink(scratch.c_str());
  {
    const Database database(scratch);
    database.run(kScratchSettings);
    int reserved = kChecksumBytes;
    database.check(
        sqlite3_file_control(database.get(), "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved));
    char marks[80];
    std::snprintf(marks, sizeof(marks), "PRAGMA application_id = %u; PRAGMA user_version = %u",
                  kMark, kFormat);
    database.run("CREATE TABLE entries(key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID");
    database.run(marks);
    database.run("PRAGMA journal_mode = WAL");
  }
  PlainFile(scratch).sync();
  if (rename(scratch.c_str(), name.c_str()) != 0) fail_with_errno("cannot make the store");
  sync_folders_above(".");
}

void check_format(std::uint32_t format) {
  if (format == 0) fail_as_damaged("it has no format number");
  if (format > kFormat) {
    throw StoreFailure(kOtherVersion, std::string("the store has format ")
                                          .append(std::to_string(format))
                                          .append(", which is later than this release's"));
  }
}

// Before SQLite sees the file: a later format may differ in anything else.
std::string checked(const std::string& name) {
  if (access(name.c_str(), F_OK) != 0 && errno == ENOENT) {
    if (access((name + "-wal").c_str(), F_OK) == 0) fail_as_damaged("only its log is there");
    unlink((name + kSyncedSuffix).c_str());
    create(name);
  }
  std::uint32_t header[kStorePageBytes / sizeof(std::uint32_t)];
  const ssize_t size = pread(PlainFile(name).fd(), header, sizeof(header), 0);
  if (size < 0) fail_with_errno("cannot read the store");
  if (size != sizeof(header) || be32toh(header[kMarkWord]) != kMark) {
    fail_as_damaged("it does not start as a store does");
  }
  check_format(be32toh(header[kFormatWord]));
  // With another size of page, nothing would be checked.
  if (be32toh(header[4]) >> 16 != kStorePageBytes) fail_as_damaged("its header is wrong");
  return name;
}

}  // namespace

void sync_folders_above(const std::string& folder) {
  std::error_code error;
  for (auto path = std::filesystem::canonical(folder, error); path.has_relative_path();) {
    path = path.parent_path();
    // One that cannot be read or synced is not one that a client has just made.
    const int fd = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) continue;
    fsync(fd);
    close(fd);
  }
}

class Store::Connection {
 public:
  explicit Connection(const std::string& name)
      : database(checked(name)), synced(name + kSyncedSuffix) {
    // Until it is known to be sound, closing it must not write to it.
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    database.run(kSettings);
    const Statement format = database.prepare("PRAGMA user_version");  // The log's may be later.
    database.check(sqlite3_step(format.get()));
    check_format(sqlite3_column_int(format.get(), 0));
    begin = database.prepare("BEGIN");
    commit = database.prepare("COMMIT");
    find = database.prepare("SELECT value FROM entries WHERE key = ?1");
    first = database.prepare("SELECT key, value FROM entries WHERE key >= ?1 ORDER BY key");
    last = database.prepare("SELECT key, value FROM entries WHERE key < ?1 ORDER BY key DESC");
    put = database.prepare("INSERT OR REPLACE INTO entries VALUES (?1, ?2)");
    erase = database.prepare("DELETE FROM entries WHERE key >= ?1 AND key < ?2");
    if (run(find, {kCountKey})) commits = key_number(column(0));
    settle();
    if (commits < synced.get())
      fail_as_damaged("commits that were synced are missing from its log");
    // What a killed predecessor wrote must not be seen and then lost.
    log.emplace(name + "-wal").sync();
    PlainFile(".").sync();
    sqlite3_db_config(database.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  }

  void settle() {
    if (stepped_ != nullptr) sqlite3_reset(std::exchange(stepped_, nullptr));
  }

  // Inside a transaction, even to read: starting one for each read would cost more than the read.
  // Returns whether there is a row.
  bool run(const Statement& statement, std::initializer_list<std::string_view> arguments = {}) {
    if (sqlite3_get_autocommit(database.get()) != 0) step(begin, {});
    return step(statement, arguments);
  }

  std::optional<Entry> seek(const Statement& statement, std::string_view key) {
    return run(statement, {key}) ? std::optional(Entry{column(0), column(1)}) : std::nullopt;
  }

  [[nodiscard]] std::string_view column(int index) const {
    sqlite3_value* value = sqlite3_column_value(stepped_, index);
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
    return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }

  Database database;
  SyncedCount synced;
  std::atomic<std::uint64_t> commits = 0;
  Statement begin, commit, find, first, last, put, erase;
  std::optional<PlainFile> log;

 private:
  bool step(const Statement& statement, std::initializer_list<std::string_view> arguments) {
    settle();
    stepped_ = statement.get();
    int index = 0;
    for (const std::string_view bytes : arguments) {
      sqlite3_bind_blob(stepped_, ++index, bytes.empty() ? "" : bytes.data(),
                        static_cast<int>(bytes.size()), SQLITE_STATIC);
    }
    const int result = sqlite3_step(stepped_);
    database.check(result);
    return result == SQLITE_ROW;
  }

  sqlite3_stmt* stepped_ = nullptr;  // Its row lasts until it is reset.
};

Store::Store(const std::string& name) : name_(name) {
  // Only `sync` runs on another kernel thread, and it does not use SQLite.
  sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  connection_ = std::make_unique<Connection>(name);
}

// SQLite removes the log once it has all been moved into the store, which may then be replaced.
Store::~Store() {
  connection_.reset();
  if (access((name_ + "-wal").c_str(), F_OK) != 0) unlink((name_ + kSyncedSuffix).c_str());
}

std::optional<std::string_view> Store::find(std::string_view key) {
  if (!connection_->run(connection_->find, {key})) return std::nullopt;
  return connection_->column(0);
}

std::optional<Store::Entry> Store::first_from(std::string_view key) {
  return connection_->seek(connection_->first, key);
}

std::optional<Store::Entry> Store::last_before(std::string_view key) {
  return connection_->seek(connection_->last, key);
}

void Store::put(std::string_view key, std::string_view value) {
  connection_->run(connection_->put, {key, value});
}

void Store::erase(std::string_view from, std::string_view before) {
  connection_->run(connection_->erase, {from, before});
}

void Store::commit() {
  put(kCountKey, encoded(connection_->commits + 1));
  connection_->run(connection_->commit);
  ++connection_->commits;
}

void Store::roll_back() {
  connection_->settle();
  // After some failures SQLite has done it already, and this does nothing.
  sqlite3_exec(connection_->database.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

int Store::sync() const {
  const std::uint64_t commits = connection_->commits;
  if (fdatasync(connection_->log->fd()) != 0) return errno;
  connection_->synced.set(commits);
  return 0;
}

void Store::copy_to(const std::string& path, const std::function<void()>& pause) {
  const Database copy(path);
  copy.run(kScratchSettings);
  // SQLite gives the copy each later change to a page that it has already.
  const std::unique_ptr<sqlite3_backup, Release<sqlite3_backup_finish>> backup(
      sqlite3_backup_init(copy.get(), "main", connection_->database.get(), "main"));
  if (!backup) copy.check(sqlite3_errcode(copy.get()));
  int result = SQLITE_OK;
  while ((result = sqlite3_backup_step(backup.get(), kPagesInCopyStep)) == SQLITE_OK) pause();
  copy.check(result);
}

}  // namespace enscribe
