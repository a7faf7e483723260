#include "porting/enscribe/store/checked_pages.h"

#include <endian.h>
#include <sqlite3.h>

#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace enscribe {

namespace {

constexpr int kBodyBytes = kStorePageBytes - kChecksumBytes;

// The system's methods for one kind of file, and ours, which differ in reading and writing.
struct Methods {
  sqlite3_io_methods own;  // First, so that a file's pointer to it leads here.
  const sqlite3_io_methods* system;
};

sqlite3_vfs* system_vfs;

const sqlite3_io_methods& system_methods(const sqlite3_file* file) {
  return *reinterpret_cast<const Methods*>(file->pMethods)->system;
}

// docs/nonstop/reference/enscribe.md defines it. Each step can be reversed, so no change to one
// word goes unseen, and the lanes keep the processor busy.
std::uint64_t checksum(const char* page, std::int64_t offset) {
  constexpr int kLanes = 7;
  constexpr int kWordBytes = sizeof(std::uint64_t);
  static_assert(kBodyBytes % (kLanes * kWordBytes) == 0);
  const auto mix = [](std::uint64_t sum, std::uint64_t word) {
    return std::rotl(sum ^ word, 29) * 0x9E3779B97F4A7C15;
  };
  std::uint64_t lanes[kLanes] = {};
  for (const char* next = page; next != page + kBodyBytes;) {
#pragma GCC unroll 7
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word = 0;
      std::memcpy(&word, next, kWordBytes);
      lane = mix(lane, le64toh(word));
      next += kWordBytes;
    }
  }
  std::uint64_t sum = (offset / kStorePageBytes) + 1;
  for (const std::uint64_t lane : lanes) sum = mix(sum, lane);
  return htole64(sum);
}

int read_page(sqlite3_file* file, void* buffer, int size, sqlite3_int64 offset) {
  const int result = system_methods(file).xRead(file, buffer, size, offset);
  // The other reads are of the header. Only a new database lacks its first page.
  if (size != kStorePageBytes || (result == SQLITE_IOERR_SHORT_READ && offset == 0)) return result;
  if (result != SQLITE_OK) return result == SQLITE_IOERR_SHORT_READ ? SQLITE_IOERR_DATA : result;
  const auto* page = static_cast<const char*>(buffer);
  const std::uint64_t sum = checksum(page, offset);
  return std::memcmp(page + kBodyBytes, &sum, sizeof(sum)) == 0 ? SQLITE_OK : SQLITE_IOERR_DATA;
}

int write_bytes(sqlite3_file* file, const void* buffer, int size, sqlite3_int64 offset) {
  const int result = system_methods(file).xWrite(file, buffer, size, offset);
  return result == SQLITE_IOERR_WRITE && (errno == EFBIG || errno == EDQUOT) ? SQLITE_FULL : result;
}

int write_page(sqlite3_file* file, const void* buffer, int size, sqlite3_int64 offset) {
  if (size != kStorePageBytes) return write_bytes(file, buffer, size, offset);
  char page[kStorePageBytes];
  std::memcpy(page, buffer, kBodyBytes);
  const std::uint64_t sum = checksum(page, offset);
  std::memcpy(page + kBodyBytes, &sum, sizeof(sum));
  return write_bytes(file, page, size, offset);
}

int open_file(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* result) {
  static Methods of_databases;
  static Methods of_logs;
  const int error = system_vfs->xOpen(system_vfs, name, file, flags, result);
  if (error != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return error;
  const bool is_database = (flags & SQLITE_OPEN_MAIN_DB) != 0;
  Methods& methods = is_database ? of_databases : of_logs;
  methods = {*file->pMethods, file->pMethods};
  methods.own.xWrite = is_database ? write_page : write_bytes;
  if (is_database) methods.own.xRead = read_page;
  file->pMethods = &methods.own;
  return SQLITE_OK;
}

// SQLite's own would refuse a folder whose full path is long.
int keep_path(sqlite3_vfs* /*vfs*/, const char* name, int size, char* path) {
  if (std::strlen(name) >= static_cast<std::size_t>(size)) return SQLITE_CANTOPEN;
  sqlite3_snprintf(size, path, "%s", name);
  return SQLITE_OK;
}

}  // namespace

const char* checked_pages() {
  static sqlite3_vfs vfs;
  if (system_vfs == nullptr) {
    system_vfs = sqlite3_vfs_find("unix");
    vfs = *system_vfs;
    vfs.zName = "checked";
    vfs.xOpen = open_file;
    vfs.xFullPathname = keep_path;
    sqlite3_vfs_register(&vfs, 0);
  }
  return vfs.zName;
}

}  // namespace enscribe
