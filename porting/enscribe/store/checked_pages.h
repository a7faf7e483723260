// A layer under SQLite that ends each page of a database with a checksum.
//
// SQLite itself checks only its log. Without this, a damaged page could give a wrong record, or
// hide one, with no error.

#ifndef PORTING_ENSCRIBE_STORE_CHECKED_PAGES_H_
#define PORTING_ENSCRIBE_STORE_CHECKED_PAGES_H_

namespace enscribe {

constexpr int kStorePageBytes = 4096;
constexpr int kChecksumBytes = 8;

// The name of the VFS, which the first call registers. Reading a page that is damaged or missing
// gives SQLITE_IOERR_DATA, and every way of running out of room gives SQLITE_FULL.
const char* checked_pages();

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_STORE_CHECKED_PAGES_H_
