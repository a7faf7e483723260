// $RECEIVE: the queue of unread messages, and those that are read but unanswered.
//
// A message leaves the queue only as a read completes, so cancelling a read loses none.

#ifndef PORTING_GUARDIAN_MESSAGING_RECEIVE_FILE_H_
#define PORTING_GUARDIAN_MESSAGING_RECEIVE_FILE_H_

#include <zsysc.h>

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "porting/guardian/messaging/file.h"
#include "porting/guardian/messaging/listener.h"
#include "porting/guardian/messaging/message.h"
#include "porting/guardian/messaging/opener.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

constexpr int kMaxReceiveDepth = 4047;

class ReceiveFile final : public File, private Events::Source {
 public:
  static Error open(Process& process, int nowait_depth, int receive_depth, int options);

  // Null if it is not open.
  static std::shared_ptr<ReceiveFile> find(const Process& process);

  ReceiveFile(Process& process, int nowait_depth, int receive_depth, int options);

  // ---- For the calls ----

  Completion perform(const Operation& operation) override;
  Status set_mode(Mode& mode) override;
  Completion reply(std::optional<long long> tag, std::string_view data, short error);

  // Null unless the tag is that of an unanswered message.
  [[nodiscard]] const Message* unanswered(long long tag) const;
  [[nodiscard]] const zsys_ddl_recvinformation2_def& latest_info() const { return latest_info_; }

  void on_timers_changed();

  // ---- For the openers ----

  [[nodiscard]] bool suppresses_messages() const {
    return (options_ & ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) != 0;
  }
  [[nodiscard]] bool has_old_format() const {
    return (options_ & ZSYS_VAL_OPENOPT_OLDFMTSYSMSG) != 0;
  }
  [[nodiscard]] bool has_been_read() const { return has_been_read_; }
  [[nodiscard]] bool is_full() const;

  Message& post(Message message, Time sent);
  void post_close(const Origin& origin, short tape_disposition, Time when);

  // Its requester no longer wants the message answered. If it is unread, this destroys it.
  void withdraw(Message& message, Time when);
  void remove(Opener& opener) { openers_.erase(&opener); }

 private:
  Error admit(const Operation& operation) override;
  void begin(Operation& operation) override;
  bool is_finished(const Operation& operation) override;
  Completion finish(Operation& operation) override;
  void abandon(Operation& /*operation*/) override {}
  void shut(short tape_disposition) override;
  bool on_ready(std::uint32_t epoll_events) override;

  void accept(Descriptor socket);
  void offer_message();
  [[nodiscard]] bool timer_is_due() const;
  [[nodiscard]] bool has_message() const { return !queue_.empty() || timer_is_due(); }
  [[nodiscard]] Rank rank_of(const Origin& origin, Time sent) const;
  std::unique_ptr<Message> take_next();
  std::uint32_t answer(Message& message, std::string_view data, short error);
  void count_out(const Message& message);

  Process& process_;
  const int options_;
  Listener listener_;
  std::map<Opener*, std::unique_ptr<Opener>> openers_;

  std::map<Rank, std::unique_ptr<Message>> queue_;
  std::uint64_t serial_ = 0;
  bool has_been_read_ = false;
  bool has_had_waited_readx_ = false;
  std::vector<std::unique_ptr<Message>> by_tag_;
  std::vector<short> free_tags_;
  std::size_t requests_ = 0;  // Unread or unanswered.
  zsys_ddl_recvinformation2_def latest_info_{};

  short by_priority_ = 0;    // SETMODE 36
  short message_modes_ = 0;  // SETMODE 80
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_RECEIVE_FILE_H_
