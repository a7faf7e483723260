// Files by name, and their opens.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_CATALOG_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_CATALOG_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "porting/enscribe/disk_process/file.h"

namespace enscribe::disk {

struct Open : Owner {
  // Null if it could not be opened, or cannot hold the key.
  [[nodiscard]] std::shared_ptr<File> key_file(const AlternateKey& key) const;

  Use use{};
  std::shared_ptr<File> file{};
  std::vector<std::shared_ptr<File>> key_files{};
};

// A file is in memory while it is open, or a transaction has worked in it.
class Catalog {
 public:
  // Purges the temporary files that a killed predecessor left.
  explicit Catalog(Store& store);

  // Null if there is none.
  std::shared_ptr<File> find(const std::string& name);

  // So many names, in order.
  std::vector<std::string> names_from(const std::string& first, std::size_t most);

  // Those in memory, in order.
  [[nodiscard]] std::vector<std::shared_ptr<File>> active_files() const;

  // A bare volume is given the name of a temporary file.
  Error create(std::string& name, Attributes attributes);
  Error purge(const std::string& name);
  Error alter(const std::string& name, const Attributes& wanted);
  Error rename(File& file, const std::string& name);
  void swap_contents(File& first, File& second);

  // An open that stands has `file`, even if the result is a warning.
  Error open(Open& open, const OpenArguments& arguments);
  void close(Open& open);

  // It is purged unless it is open. If a transaction's locks or a failure prevent that, it is a
  // leftover, to be tried again.
  void discard_temporary(const std::string& name);
  void discard_leftovers();

 private:
  std::uint32_t unused_number();

  Store& store_;
  std::map<std::string, std::weak_ptr<File>> in_memory_;
  std::set<std::string> leftovers_;
  std::uint32_t latest_number_ = 0;
  int latest_temporary_ = 0;
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_CATALOG_H_
