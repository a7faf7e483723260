// The entries of alternate keys: specifier, field, perhaps a sequence, and the primary key.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_KEY_FILES_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_KEY_FILES_H_

#include <optional>
#include <string>
#include <string_view>

#include "porting/enscribe/disk_process/catalog.h"

namespace enscribe::disk {

// A record may end before a field, but not inside it.
bool ends_inside(const AlternateKey& key, std::string_view record);

// The specifier and the field. Empty if the record is not on that path.
std::string entry_prefix(const AlternateKey& key, std::string_view record);

// What follows those in an entry of `file`, but for a sequence.
std::string entry_suffix(const File& file, const std::string& primary);

// Whether an entry has that prefix.
bool has_entry(File& key_file, const std::string& prefix);

// A new entry, which comes after its duplicates if they are in order of insertion.
Record new_entry(File& key_file, const AlternateKey& key, const std::string& prefix,
                 const std::string& suffix);

std::optional<Record> find_entry(File& key_file, const AlternateKey& key, const std::string& prefix,
                                 const std::string& suffix);

// Replaces what one of the open's key files has with entries for all of the file's records.
Error load_key_file(Store& store, const Open& open, int number);

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_KEY_FILES_H_
