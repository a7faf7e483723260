// A server process, and a link: one open of it, which carries one request at a time.

#ifndef PORTING_PATHWAY_MONITOR_LINK_H_
#define PORTING_PATHWAY_MONITOR_LINK_H_

#include <cstdint>
#include <memory>
#include <string>

#include "porting/guardian/messaging/process_file.h"

namespace pathway {

using guardian::kNever;
using guardian::Time;

constexpr Time kSecond = 1'000'000'000;

struct Server {
  // A pending one has had its last close, or is dying.
  enum State { kStarting, kRunning, kPending, kEnded };

  std::string name;
  std::string descriptor;
  std::uint64_t sequence = 0;
  bool is_static = false;
  int most_links = 0;

  State state = kStarting;
  int links = 0;  // Open, or being opened.
  bool has_had_link = false;
  bool is_unwanted = false;  // It has been asked to stop.
  Time since = 0;            // When it was created, first opened, or became pending.
  std::uint64_t requests = 0;
};

class Link {
 public:
  Link(guardian::Process& process, std::shared_ptr<Server> server)
      : process_(process), server_(std::move(server)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  guardian::Error open();

  // False once the server's end is known to have gone.
  [[nodiscard]] bool is_connected() const { return file_->is_connected(); }

  // Sends a request and waits for its reply. The buffers must be on the heap. At the deadline, or
  // if the thread is cancelled, so is the request, and the error is 40 or 593.
  struct Reply : guardian::Completion {
    bool is_from_server;  // Otherwise the error is the link's.
  };
  Reply exchange(const guardian::Request& request, Time deadline);

  [[nodiscard]] Server& server() const { return *server_; }

  Time idle_since = 0;

 private:
  guardian::Process& process_;
  std::shared_ptr<Server> server_;
  std::shared_ptr<guardian::ProcessFile> file_;
};

}  // namespace pathway

#endif  // PORTING_PATHWAY_MONITOR_LINK_H_
