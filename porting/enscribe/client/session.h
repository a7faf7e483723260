// This process's one open of the disk process, which all its files and transactions share.

#ifndef PORTING_ENSCRIBE_CLIENT_SESSION_H_
#define PORTING_ENSCRIBE_CLIENT_SESSION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "porting/enscribe/protocol/messages.h"
#include "porting/guardian/messaging/link.h"
#include "porting/guardian/messaging/process.h"

namespace enscribe {

using guardian::Process;

class Session final : private guardian::Link {
 public:
  // It gets error 201 and an empty reply if the disk process dies. It must not wait.
  using OnReply = std::function<void(Error, DiskReply&)>;

  // That of the present GUARDIAN_ROOT, or of the given store folder. It starts the disk process if
  // need be. No thread runs meanwhile.
  static Error connect(Process& process, std::shared_ptr<Session>& session);
  static Error connect(Process& process, const std::string& folder,
                       std::shared_ptr<Session>& session);

  // The latest, or null. It may be dead.
  static const std::shared_ptr<Session>& latest();

  // Whether the present GUARDIAN_ROOT may have any Enscribe file.
  static bool has_store();

  Session(Process& process, std::string folder);

  // Whether the disk process is still there, even if nothing has been watching.
  [[nodiscard]] bool is_alive() const;
  [[nodiscard]] const std::string& folder() const { return folder_; }
  std::uint32_t new_open_number() { return ++opens_; }

  // Returns the request's id. If the session is dead, `on_reply` is called at once.
  std::uint32_t send(const DiskRequest& request, OnReply on_reply = nullptr);

  // `on_reply` will not be called. With `cancels`, the disk process is told.
  void abandon(std::uint32_t id, bool cancels);

  // Sends and waits. Thread_Cancel does not end the wait, which is never for a lock.
  Error call(const DiskRequest& request, DiskReply& reply);

  // Before a wait for a reply. With nothing else to attend to, it waits here until `done`.
  void prepare_to_wait(const bool& done);

  // Before leaving a reply to the events.
  using Link::watch;

 private:
  Error open();
  bool on_frame(const guardian::Frame& frame, guardian::Payload payload) override;
  void on_other_version(std::uint8_t version) override;
  void on_closed() override;

  Process& process_;
  const std::string folder_;
  std::map<std::uint32_t, OnReply> unanswered_;
  std::uint32_t latest_id_ = 0;
  std::uint32_t opens_ = 0;
  guardian::Time latest_sent_ = 0;
  Error failure_ = kPathDown;
  std::string outgoing_;
  DiskReply reply_;
};

// Connects, and calls.
Error ask(const DiskRequest& request, DiskReply& reply);
Error ask(Verb verb, std::string data);

}  // namespace enscribe

#endif  // PORTING_ENSCRIBE_CLIENT_SESSION_H_
