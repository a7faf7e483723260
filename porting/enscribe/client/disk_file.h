// An open of an Enscribe file.

#ifndef PORTING_ENSCRIBE_CLIENT_DISK_FILE_H_
#define PORTING_ENSCRIBE_CLIENT_DISK_FILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "porting/enscribe/client/session.h"
#include "porting/guardian/messaging/file_kinds.h"

namespace enscribe {

// The arguments of KEYPOSITION or FILE_SETKEY_.
struct KeyPosition {
  enum Option { kSkip = 0x8000, kReverse = 0x4000, kLast = 0x2000 };

  const char* key = nullptr;
  std::optional<int> length{};  // By default, the key's.
  int compare_length = 0;
  std::uint16_t specifier = 0;
  int mode = 0;
  int options = 0;
  int number_bytes = 0;  // Of a slot or an address in `key`, which is in the caller's byte order.
  bool is_big_endian = false;
};

class DiskFile final : public guardian::File {
 public:
  static guardian::FileKind::Open open;

  struct Opened {
    std::shared_ptr<Session> session;
    std::uint32_t number = 0;
    Description description{};
    std::string working_keys{};  // A byte for each alternate key.
  };

  DiskFile(Process& process, const guardian::Opening& opening, Opened opened);

  Error position(std::int64_t record);
  Error position(const KeyPosition& wanted);
  Error rename(std::string_view new_name);
  Error describe(Description& description);

  // A waited request that is not a read or a write.
  Error call(Verb verb, std::string data, DiskReply& reply);

  guardian::Status set_mode(guardian::Mode& mode) override;
  guardian::DiskDetails details() override;

  [[nodiscard]] const Attributes& attributes() const { return opened_.description.attributes; }
  [[nodiscard]] const Cursor& cursor() const { return request_.cursor; }
  [[nodiscard]] std::uint32_t open_number() const { return opened_.number; }
  [[nodiscard]] const std::string& name_as_opened() const { return name_as_opened_; }
  [[nodiscard]] std::uint16_t specifier_in_error() const { return specifier_in_error_; }
  [[nodiscard]] bool has_long_keys() const { return (opening().elections & 1) != 0; }

  // Of a file that is not key-sequenced.
  [[nodiscard]] std::int64_t current_record() const;
  [[nodiscard]] std::int64_t next_record() const;

 private:
  Error admit(const guardian::Request& request) override;
  [[nodiscard]] bool carries_transaction(const guardian::Request& request) const override;
  void begin(guardian::Operation& operation) override;
  void abandon(guardian::Operation& operation) override;
  void shut(short tape_disposition) override;
  void wait_alone(guardian::Operation& operation) override;

  void on_reply(guardian::Operation& operation, Error error, DiskReply& reply);
  Error reattach();

  Opened opened_;
  const std::string name_as_opened_;
  DiskRequest request_;  // Its cursor and lock mode last from one to the next.
  std::vector<guardian::Operation*> unanswered_;
  bool may_hold_locks_ = false;
  std::uint16_t specifier_in_error_ = 0;
};

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_DISK_FILE_H_
