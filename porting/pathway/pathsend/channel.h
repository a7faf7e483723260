// A requester's open of one monitor, which all its sends to that monitor share.
//
// It is no ProcessFile, since it takes no file number, has no nowait depth, and is used before the
// monitor has answered the open.

#ifndef PORTING_PATHWAY_PATHSEND_CHANNEL_H_
#define PORTING_PATHWAY_PATHSEND_CHANNEL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "porting/guardian/messaging/link.h"
#include "porting/guardian/messaging/process.h"

namespace pathway {

class Channel final : private guardian::Link {
 public:
  class Listener {
   public:
    virtual void on_reply(const guardian::Frame& frame, std::string_view payload) = 0;

    // Nothing more will be answered.
    virtual void on_lost(const Channel& channel, guardian::Error error) = 0;

   protected:
    ~Listener() = default;
  };

  Channel(guardian::Process& process, Listener& listener);

  guardian::Error open(const std::string& monitor);

  // Asked before each send. False if the monitor is known to have gone.
  bool is_alive();

  // The frame's id must not be 0. If memory runs out it throws, and nothing is sent.
  void post(guardian::Frame frame, std::string_view payload = {});

  using Link::any_backlog;
  using Link::receive_or_wait;
  using Link::watch;

 private:
  bool on_frame(const guardian::Frame& frame, guardian::Payload payload) override;
  void on_other_version(std::uint8_t version) override;
  void on_closed() override;

  guardian::Process& process_;
  Listener& listener_;
  bool is_open_ = false;
  guardian::Error end_ = guardian::kPathDown;
  guardian::Time latest_use_ = 0;
  std::vector<std::pair<guardian::Frame, std::string>> early_;  // Posted before it was open.
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_PATHSEND_CHANNEL_H_
