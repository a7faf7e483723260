#include "porting/enscribe/client/session.h"

#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "porting/enscribe/client/launch.h"
#include "porting/guardian/devices/volumes.h"
#include "porting/guardian/messaging/identity.h"

namespace enscribe {

using guardian::Kind;

namespace {

// A predecessor may take this long to move its log into the store, and end.
constexpr guardian::Time kPatience = 60'000'000'000;
constexpr int kMostDeathsAtStart = 5;

std::shared_ptr<Session>& latest_session() {
  static auto& session = *new std::shared_ptr<Session>;
  return session;
}

std::string store_folder() { return std::string(guardian::root_folder()).append(kStoreFolder); }

}  // namespace

Session::Session(Process& process, std::string folder)
    : Link(process.events, SIZE_MAX), process_(process), folder_(std::move(folder)) {}

const std::shared_ptr<Session>& Session::latest() { return latest_session(); }

// A busy session saves the system call: its next reply will show.
bool Session::is_alive() const {
  constexpr guardian::Time kMillisecond = 1'000'000;
  return attached() && (guardian::arrival_time() - latest_sent_ < kMillisecond || !has_hung_up());
}

bool Session::has_store() {
  const std::string store = store_folder().append("/").append(kStoreFile);
  const auto may_exist = [](const std::string& path) {
    return access(path.c_str(), F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
  };
  return may_exist(store) || may_exist(store + "-wal");
}

// ---- Connecting ----

Error Session::connect(Process& process, std::shared_ptr<Session>& session) {
  return connect(process, store_folder(), session);
}

Error Session::connect(Process& process, const std::string& folder,
                       std::shared_ptr<Session>& session) {
  std::shared_ptr<Session>& latest = latest_session();
  if (latest && latest->folder_ == folder && latest->is_alive()) {
    session = latest;
    return kOk;
  }
  if (const Error error = make_private_folder(folder)) return error;
  const guardian::Time deadline = guardian::arrival_time() + kPatience;
  for (int deaths = 0; deaths < kMostDeathsAtStart && guardian::arrival_time() < deadline;) {
    auto fresh = std::make_shared<Session>(process, folder);
    Error error = fresh->open();
    if (error == kOk) {
      session = latest = std::move(fresh);
      return kOk;
    }
    if (error == kNoSuchProcess) error = start_disk_process(folder);
    if (error == kPathDown) {
      ++deaths;
    } else if (error == kInUse || error == kTooManyMessages) {
      const timespec pause{0, 5'000'000};
      threadimp::sys::clock_nanosleep(CLOCK_MONOTONIC, 0, &pause, nullptr);
    } else if (error != kOk) {
      return error;
    }
  }
  return kDeviceDown;
}

Error Session::open() {
  const guardian::ProcessName name{kDiskProcessName, std::nullopt, {}};
  guardian::Descriptor socket;
  if (const Error error = guardian::NameEntry(name, &folder_).connect(socket)) return error;
  attach(std::move(socket));
  // With no nowait depth, there is no limit to the requests that are outstanding.
  guardian::OpenRequest request{.opener_sequence = guardian::own_sequence(), .filenum = 1};
  process_.own_name.name().copy(request.opener_name, guardian::kMaxNameLength);
  Error result = kOk;
  unanswered_[0] = [&result](Error error, DiskReply& /*reply*/) { result = error; };
  Link::send({.kind = Kind::kOpen, .sent = guardian::arrival_time()}, guardian::bytes_of(request));
  while (!unanswered_.empty()) receive_or_wait();
  return result;
}

// ---- Requests ----

std::uint32_t Session::send(const DiskRequest& request, OnReply on_reply) {
  if (!attached()) {
    if (on_reply) on_reply(failure_, reply_ = {});
    return 0;
  }
  const std::string_view bytes = encode(outgoing_, request);
  latest_sent_ = guardian::arrival_time();
  if (++latest_id_ == 0) ++latest_id_;
  if (on_reply) unanswered_[latest_id_] = std::move(on_reply);
  Link::send({.kind = Kind::kWriteRead,
              .id = latest_id_,
              .count = guardian::kMaxLargeCount,
              .sent = latest_sent_},
             bytes);
  return latest_id_;
}

void Session::abandon(std::uint32_t id, bool cancels) {
  if (unanswered_.erase(id) != 0 && cancels) {
    Link::send({.kind = Kind::kCancel, .id = id, .sent = guardian::arrival_time()});
  }
}

void Session::prepare_to_wait(const bool& done) {
  if (done || (!process_.may_wait_alone() && watch())) return;
  while (!done) receive_or_wait();
}

Error Session::call(const DiskRequest& request, DiskReply& reply) {
  // On the heap, since a swapped caller's frames are away when the reply comes.
  struct Answer {
    bool done = false;
    Error error = kOk;
    DiskReply reply;
    guardian::WaitQueue waiter;
  };
  const auto answer = std::make_shared<Answer>();
  send(request, [answer](Error error, DiskReply& received) {
    answer->done = true;
    answer->error = error;
    std::swap(answer->reply, received);
    guardian::wake_all(answer->waiter);
  });
  prepare_to_wait(answer->done);
  const bool is_thread = process_.events.parks_threads() && Thread_Current() != nullptr;
  const int shield = is_thread ? Thread_Cancel_Shield(1) : 0;
  const Error error =
      process_.events.wait(&answer->waiter, guardian::kNever, [&] { return answer->done; });
  if (is_thread) Thread_Cancel_Shield(shield);
  reply = std::move(answer->reply);
  return error != kOk ? error : answer->error;
}

bool Session::on_frame(const guardian::Frame& frame, guardian::Payload payload) {
  if (frame.kind != Kind::kReply) return false;
  if (frame.length == 0) {
    // The request was refused unread, and may have been a close or an abort. Ending the session
    // makes sure that nothing of this process's is left.
    if (frame.id != 0) return false;
    reply_ = {};
  } else if (!decode(payload.view(), reply_)) {
    return on_other_version(0), false;
  }
  if (const auto waiting = unanswered_.extract(frame.id)) {
    waiting.mapped()(static_cast<Error>(frame.code), reply_);
  }
  return true;
}

void Session::on_other_version(std::uint8_t /*version*/) { failure_ = kOtherVersion; }

void Session::on_closed() {
  for (const auto& [id, on_reply] : std::exchange(unanswered_, {})) on_reply(failure_, reply_ = {});
}

Error ask(const DiskRequest& request, DiskReply& reply) {
  std::shared_ptr<Session> session;
  const Error error = Session::connect(guardian::enter("Enscribe"), session);
  return error != kOk ? error : session->call(request, reply);
}

Error ask(Verb verb, std::string data) {
  DiskReply reply;
  return ask({.verb = verb, .data = std::move(data)}, reply);
}

}  // namespace enscribe
