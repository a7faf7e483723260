// An ordered map from bytes to bytes, with atomic and durable changes.
//
//   store.put(key, value);
//   store.commit();  // Now it outlives the process.
//   store.sync();    // And now the machine.

#ifndef PORTING_ENSCRIBE_STORE_STORE_H_
#define PORTING_ENSCRIBE_STORE_STORE_H_

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "porting/enscribe/protocol/errors.h"

namespace enscribe {

// What the store's functions throw. The changes since the last commit must then be rolled back.
struct StoreFailure : std::runtime_error {
  StoreFailure(Error number, const std::string& cause) : std::runtime_error(cause), error(number) {}

  Error error;
};

// So that a new folder, and the way to it, outlive a power failure.
void sync_folders_above(const std::string& folder);

class Store {
 public:
  struct Entry {
    std::string_view key;
    std::string_view value;
  };

  // Opens the file of that name in the working folder, or makes it. One that is damaged, or has a
  // later format, is left as it is.
  explicit Store(const std::string& name);
  ~Store();

  // These see the changes that are not yet committed. Their bytes last until the next call.
  std::optional<std::string_view> find(std::string_view key);
  std::optional<Entry> first_from(std::string_view key);
  std::optional<Entry> last_before(std::string_view key);

  // No key is empty.
  void put(std::string_view key, std::string_view value);
  void erase(std::string_view from, std::string_view before);
  void commit();
  void roll_back();

  // Waits until every earlier commit is on the disk, and returns 0 or an errno value. It alone may
  // be called on another kernel thread, and while the others are.
  [[nodiscard]] int sync() const;

  // Copies all that is committed to an empty file, in steps. Between them it calls `pause`, during
  // which the store may be used. The copy is of the moment at which this returns, and is not
  // synced.
  void copy_to(const std::string& path, const std::function<void()>& pause);

 private:
  class Connection;
  const std::string name_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_STORE_STORE_H_
