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

#include "porting/guardian/messaging/file_kinds.h"
#include "porting/guardian/messaging/listener.h"
#include "porting/guardian/messaging/message.h"
#include "porting/guardian/messaging/opener.h"
#include "porting/guardian/messaging/process.h"

namespace guardian {

constexpr int kMaxReceiveDepth = 4047;

class ReceiveFile final : public File, private Events::Source {
 public:
  static FileKind::Open open;

  // Null if it is not open.
  static std::shared_ptr<ReceiveFile> find(const Process& process);

  // Queues the message, or keeps it until $RECEIVE is open.
  static void notify(Process& process, Notice notice);

  ReceiveFile(Process& process, const Opening& opening);

  // ---- For the calls ----

  Completion perform(const Request& request) override;
  Status set_mode(Mode& mode) override;
  Completion reply(std::optional<long long> tag, std::string_view data, bool is_big_endian,
                   short error);

  // Null unless the tag is that of an unanswered message.
  [[nodiscard]] const Message* unanswered(long long tag) const;

  // Of the message that the caller read last.
  [[nodiscard]] ReceiveInfo latest_info() const;

  [[nodiscard]] std::ptrdiff_t unread() const { return std::ssize(queue_); }

  void on_timers_changed();
  void put_setmode_flags_first() { has_setmode_flags_first_ = true; }

  // ---- For the openers ----

  [[nodiscard]] bool suppresses_messages() const {
    return (opening().options & ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) != 0;
  }
  [[nodiscard]] bool takes_transactions() const {
    return (opening().options & ZSYS_VAL_OPENOPT_NOTRANS) == 0;
  }
  [[nodiscard]] bool has_old_format() const {
    return (opening().options & ZSYS_VAL_OPENOPT_OLDFMTSYSMSG) != 0;
  }
  [[nodiscard]] bool wants_setmode_flags() const { return (message_modes_ & 1) != 0; }
  [[nodiscard]] bool has_setmode_flags_first() const { return has_setmode_flags_first_; }
  [[nodiscard]] bool has_been_read() const { return has_been_read_; }
  [[nodiscard]] bool is_full() const;

  Message& post(Message message, Time sent) { return post(new_entry(std::move(message)), sent); }
  Message& post(QueueEntry entry, Time sent);
  [[nodiscard]] QueueEntry new_close() const;
  void post_close(QueueEntry close, const Origin& origin, short tape_disposition, Time when);

  // Its requester no longer wants the message answered. If it is unread, this destroys it.
  void withdraw(Message& message, Time when);
  void remove(Opener& opener);

  // An open has begun with message -1. Returns whether that is this process's startup sequence.
  bool begin_startup(Opener& opener, const Origin& origin);

 private:
  Error admit(const Request& request) override;
  void begin(Operation& operation) override;
  bool is_finished(const Operation& operation) override;
  Completion finish(Operation& operation) override;
  void shut(short tape_disposition) override;
  bool on_ready(std::uint32_t events) override;

  void accept(Descriptor socket);
  [[nodiscard]] bool must_hold(const Descriptor& socket) const;
  void accept_held();
  void offer_message();
  [[nodiscard]] Time timer_arrival() const;
  [[nodiscard]] bool timer_is_due() const;
  [[nodiscard]] bool has_message() const { return !queue_.empty() || timer_is_due(); }
  [[nodiscard]] Rank rank_of(const Origin& origin, Time sent) const;
  std::unique_ptr<Message> take_next();
  std::uint32_t answer(Message& message, std::string_view data, short error);
  void count_out(const Message& message);

  Events::Alarm alarm_{*this};  // For the first timer.
  Listener listener_;
  std::map<Opener*, std::unique_ptr<Opener>> openers_;

  // From the startup message until the program reads on after that open's close.
  bool is_starting_ = false;
  Opener* starter_ = nullptr;

  MessageQueue queue_;
  std::uint64_t serial_ = 0;
  bool has_been_read_ = false;
  bool has_had_waited_readx_ = false;
  std::vector<std::unique_ptr<Message>> by_tag_;
  std::vector<short> free_tags_;
  int sum_of_used_tags_ = 0;  // So, while there is just one, that tag.
  std::size_t requests_ = 0;  // Unread or unanswered.

  short by_priority_ = 0;    // SETMODE 36
  short message_modes_ = 0;  // SETMODE 80
  bool has_setmode_flags_first_ = false;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_RECEIVE_FILE_H_
