// A requester's open of another process.

#ifndef PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_
#define PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_

#include <memory>

#include "porting/guardian/messaging/file.h"
#include "porting/guardian/messaging/link.h"
#include "porting/guardian/messaging/process.h"
#include "porting/guardian/protocol/frame.h"
#include "porting/guardian/protocol/name.h"

namespace guardian {

class ProcessFile final : public File, private Link {
 public:
  // `request` has the arguments of FILE_OPEN_, and the rest is filled in here. On success its
  // filenum is the new file's.
  static Error open(Process& process, const ProcessName& name, OpenRequest& request);

  ProcessFile(Process& process, const ProcessName& name, const OpenRequest& request);

  Completion perform(const Operation& operation) override;
  Status set_mode(Mode& mode) override;

 private:
  Error admit(const Operation& operation) override;
  void begin(Operation& operation) override;
  bool is_finished(const Operation& operation) override { return operation.done; }
  Completion finish(Operation& operation) override;
  void abandon(Operation& operation) override;
  void shut(short tape_disposition) override;

  bool on_frame(const Frame& frame, std::string_view payload) override;
  void on_closed() override;

  Error shake_hands(const NameEntry& entry, OpenRequest& request);
  Completion await(Operation& operation);
  void settle(Operation& operation, Status status);

  Process& process_;
  std::list<Operation> waited_;  // Several threads may be parked in one waited file.
  std::uint32_t sync_id_ = 0;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_PROCESS_FILE_H_
