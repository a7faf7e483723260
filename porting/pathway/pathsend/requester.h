// A process's sends and dialogs.

#ifndef PORTING_PATHWAY_PATHSEND_REQUESTER_H_
#define PORTING_PATHWAY_PATHSEND_REQUESTER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "porting/pathway/pathsend/channel.h"
#include "porting/pathway/protocol.h"

namespace pathway {

using guardian::SendInfo;

// A call whose arguments are good.
struct Send {
  std::string monitor{};  // Empty for a later send of a dialog.
  Envelope envelope{};    // The first send of a dialog gets its number here.
  guardian::Request request{};
  guardian::Time deadline = guardian::kNever;
  bool is_nowait = false;
};

struct Sent {
  SendInfo failure{};
  guardian::Completion completion{};  // Of a waited send: 0 or 70.
  short op_number = -1;               // Of a nowait one.
};

class Requester final : private Channel::Listener, private guardian::Events::Source {
 public:
  static Requester& of(guardian::Process& process);

  // These may throw std::bad_alloc, and have then had no effect.
  Sent send(Send& send);
  SendInfo close_dialog(std::int32_t id, bool aborts);

 private:
  class SendFile;

  struct Dialog {
    enum State { kOpen, kEnded, kAborted };

    State state = kOpen;
    bool is_tied = false;
    bool is_busy = false;
    bool has_begun = false;  // A server has answered.
    short cause = 0;         // Of its abort.
    guardian::TransactionId transaction = 0;
    guardian::Transactions::Hold hold{};  // While it is open, the transaction cannot commit.
    std::shared_ptr<Channel> channel{};
  };

  // From a send's start until the program has its outcome.
  struct Pending {
    SendFile* file;
    guardian::Operation* operation;
    guardian::Time deadline;
    std::int32_t dialog;
    std::shared_ptr<Channel> channel{};
    SendInfo outcome{};
  };

  explicit Requester(guardian::Process& process);

  SendInfo begin_dialog(Envelope& envelope);
  SendInfo check_dialog(std::int32_t id, bool is_send);
  void update_dialog(const Pending& pending);
  void abort(std::int32_t id, Dialog& dialog, short cause, bool dooms);
  Sent start(const Send& send);

  // For SendFile.
  void begin(SendFile& file, guardian::Operation& operation, const Send& send);
  void wait_alone(guardian::Operation& operation);
  SendInfo finish(const guardian::Operation& operation);
  void abandon(const guardian::Operation& operation);

  guardian::Error connect(const std::string& monitor, std::shared_ptr<Channel>& channel);
  std::uint32_t next_id();
  static void fail(Pending& pending, SendInfo outcome);
  static void cancel(Pending& pending, short cause);

  void on_reply(const guardian::Frame& frame, std::string_view payload) override;
  void on_lost(const Channel& channel, guardian::Error error) override;
  bool on_ready(std::uint32_t events) override;

  guardian::Process& process_;
  std::shared_ptr<SendFile> waited_;  // It has no number.
  std::shared_ptr<SendFile> nowait_;  // Its number is the operation number.
  std::map<std::string, std::shared_ptr<Channel>> channels_;
  std::map<std::uint32_t, Pending> pending_;
  std::map<std::int32_t, Dialog> dialogs_;
  std::uint32_t latest_id_ = 0;
  std::int32_t latest_dialog_ = 0;
  guardian::Events::Alarm alarm_{*this};  // No later than the first deadline.
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_PATHSEND_REQUESTER_H_
