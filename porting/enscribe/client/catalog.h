// What FUP and the calls ask of the disk process by a file's name. Not installed.
//
// A name may be partial, in any case, or a DEFINE. Every function waits, and starts the disk
// process if it has to. Call them on the kernel thread that makes the Guardian calls.

#ifndef PORTING_ENSCRIBE_CLIENT_CATALOG_H_
#define PORTING_ENSCRIBE_CLIENT_CATALOG_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/protocol/attributes.h"

namespace enscribe {

// Makes no key files. `name` becomes the full name; a bare $VOLUME makes a temporary file. An
// unaudited, unstructured file with code 101 is made as an empty Linux text file.
Error create_file(std::string& name, Attributes attributes);

// These two also take a Linux file under GUARDIAN_ROOT.
Error describe_file(std::string_view name, Description& description);
Error purge_file(std::string_view name);

// Takes the code, options, maximum of extents, alternate keys and key files from `attributes`.
// Error 12 if the file is open or has locks.
Error alter_file(std::string_view name, Attributes attributes);

// The full names, in order, of the files that match a pattern with * and ?. Linux files count.
Error list_files(std::string_view pattern, std::vector<std::string>& names);

// Rebuilds one of the file's key files, or leaves it as it was. Error 12 if either is open.
Error load_key_file(std::string_view name, int key_file);

// The locks of one file, or of all for an empty name. A file's holders come first, and then its
// waiters in order of arrival.
Error list_locks(std::string_view name, std::vector<LockInfo>& locks);

// As an operator does: its beginner gets error 94.
Error abort_transaction(std::uint64_t transaction);

// Copies every Enscribe file, as of one moment between commits, while others go on working. The
// folder is made if need be, and then serves as a GUARDIAN_ROOT. Error 10 if it has a store.
Error back_up(const std::string& folder);

// Replaces a file's records all at once, or not at all. It leaves the key files alone.
class Loader {
 public:
  Loader() = default;
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  // Opens the file, exclusive. Error 80 if it is audited.
  Error start(std::string_view name);

  // In any order, though that of the keys is fastest. They are sent in batches, so the error may
  // be an earlier record's: the one after the first `loaded()`. In a relative file, an empty record
  // leaves a slot empty.
  Error add(std::string_view record);
  Error finish();

  [[nodiscard]] std::int64_t loaded() const { return loaded_; }

 private:
  Error flush();

  short target_ = -1;
  short scratch_ = -1;
  std::vector<std::string> batch_;
  std::size_t batch_bytes_ = 0;
  std::int64_t loaded_ = 0;
};

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_CATALOG_H_
