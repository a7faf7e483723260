// The server's end of an open. It turns frames into messages, and replies into frames.

#ifndef PORTING_GUARDIAN_MESSAGING_OPENER_H_
#define PORTING_GUARDIAN_MESSAGING_OPENER_H_

#include <map>
#include <string_view>

#include "porting/guardian/messaging/link.h"
#include "porting/guardian/messaging/message.h"

namespace guardian {

class ReceiveFile;

class Opener final : public Link {
 public:
  Opener(ReceiveFile& receive, Events& events);

  // Sends the reply to one of its messages, and forgets the message.
  void answer(Message& message, std::string_view data, short error);

  // Finishes an open that has no message, if that is still to do.
  void confirm();

 private:
  enum class State { kNew, kOpening, kOpen, kRefused };

  bool on_frame(const Frame& frame, Payload payload) override;
  void on_other_version(std::uint8_t version) override;
  void on_closed() override;
  bool on_open(const Frame& frame, std::string_view payload);
  bool on_request(const Frame& frame, Payload payload);
  Text text_of_request(const Frame& frame, Payload payload);
  Text text_of_data(Bytes data);
  void on_cancel(std::uint32_t id);
  void post(const Frame& frame, Text text, std::uint32_t max_reply);
  void reply_at_once(const Frame& frame, Error error);

  ReceiveFile& receive_;
  Events& events_;
  State state_ = State::kNew;
  bool is_unconfirmed_ = false;
  bool has_sent_close_ = false;
  bool has_sent_data_ = false;
  bool is_in_startup_ = false;
  Origin origin_;
  std::size_t nowait_depth_ = 0;
  short tape_disposition_ = 0;
  Time latest_sent_ = 0;
  std::map<std::uint32_t, Message*> unanswered_;  // By sync id.
  QueueEntry close_;
};

}  // namespace guardian

#endif  // PORTING_GUARDIAN_MESSAGING_OPENER_H_
