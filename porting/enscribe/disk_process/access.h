// One request on an open file: its reads, writes and locks.

#ifndef PORTING_ENSCRIBE_DISK_PROCESS_ACCESS_H_
#define PORTING_ENSCRIBE_DISK_PROCESS_ACCESS_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/disk_process/catalog.h"
#include "porting/enscribe/disk_process/transactions.h"

namespace enscribe::disk {

class Access {
 public:
  // There is a transaction only if the file is audited.
  Access(Store& store, Transactions& transactions, Call& call, Open& open, Transaction* transaction,
         const DiskRequest& request, DiskReply& reply);

  Error perform();

 private:
  // A change to this file or to one of its key files.
  struct Edit {
    std::shared_ptr<File> file;
    std::string key;
    Change change;
  };

  // Nothing if it has waited for a lock, and must be tried again since anything may have changed.
  using Attempt = std::optional<Error>;

  // ---- reading.cc ----

  Attempt attempt();
  Attempt read_next(bool locks);
  Attempt read_current(bool locks, bool wants_record);
  Attempt read_bytes(bool is_update, bool locks, bool wants_bytes);
  Attempt lock_file();
  Error unlock_record();
  Attempt pass(Locks::Need need, std::string_view key, bool locks);
  Attempt deliver(const std::string& key, std::optional<std::string> record, bool locks);
  std::optional<Record> next_on_path(File& index, const AlternateKey* key) const;
  [[nodiscard]] std::string primary_in(std::string_view entry, const AlternateKey& key) const;
  Error current_key(std::string& key) const;
  void move_to(std::string key, std::string primary);

  // ---- writing.cc ----

  Error insert();
  Error update();
  Error write_bytes(bool is_update);
  Error write_audited_bytes(std::int64_t address, const std::string& bytes, const Extent& extent);
  Error truncate(std::int64_t end);
  Error load();
  Error place(std::string_view record, const Cursor& cursor, std::string& key, Extent& extent);
  Error change_record(const std::string& key, const std::optional<std::string>& old,
                      std::optional<std::string> record, const Extent& extent);
  Error edit_entry(const AlternateKey& key, const std::string& primary,
                   const std::optional<std::string>& old, const std::optional<std::string>& record,
                   std::vector<Edit>& edits);
  Error apply(std::vector<Edit>& edits, const Extent& extent);
  Error take_lock(std::string_view key, Locks::Purpose purpose);

  Store& store_;
  Transactions& transactions_;
  Call& call_;
  Open& open_;
  File& file_;
  Transaction* const transaction_;
  Owner& owner_;
  const DiskRequest& request_;
  const Cursor& cursor_;
  DiskReply& reply_;
  Error advice_ = kOk;  // What a success reports.
};

}  // namespace enscribe::disk

#endif  // PORTING_ENSCRIBE_DISK_PROCESS_ACCESS_H_
