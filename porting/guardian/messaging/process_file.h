// A requester's open of another process.

#ifndef PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_
#define PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_

#include <map>
#include <memory>

#include "porting/guardian/messaging/file_kinds.h"
#include "porting/guardian/messaging/link.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/name.h"

namespace guardian {

class ProcessFile final : public File, private Link {
 public:
  static FileKind::Open open;

  ProcessFile(Process& process, const ProcessName& name, const Opening& opening);

  Status set_mode(Mode& mode) override;

  // False once the server's end is known to have gone.
  [[nodiscard]] bool is_connected() const { return attached(); }

 private:
  Error admit(const Request& request) override;
  void begin(Operation& operation) override;
  [[nodiscard]] bool opens_later() const override { return true; }
  [[nodiscard]] bool carries_transaction(const Request& request) const override;
  void abandon(Operation& operation) override;
  void shut(short tape_disposition) override;
  void wait_alone(Operation& operation) override;

  char* place_for(const Frame& frame) override;
  bool on_frame(const Frame& frame, Payload payload) override;
  void on_other_version(std::uint8_t version) override;
  void on_closed() override;

  void send_open(Operation& operation);
  void end(Operation& operation, Status status, std::uint32_t count = 0);
  void end_all(Error error);

  const ProcessName server_;
  std::optional<NameEntry> entry_;                  // Until the open is sent.
  std::map<std::uint32_t, Operation*> unanswered_;  // By sync id.
  std::uint32_t sync_id_ = 0;
  short withholds_transactions_ = 0;  // SETMODE 117
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_
