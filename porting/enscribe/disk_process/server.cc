#include "porting/enscribe/disk_process/server.h"

#include <cextdecs.h>
#include <threadimp.h>

#include <cstdlib>
#include <cstring>
#include <new>

#include "porting/enscribe/disk_process/log.h"

namespace enscribe::disk {

namespace {

constexpr std::int64_t kTickMicroseconds = 250'000;
constexpr int kIdleTicks = 2;

template <class Structure>
Structure as(std::string_view message) {
  Structure structure{};
  message.copy(reinterpret_cast<char*>(&structure), sizeof(structure));
  return structure;
}

}  // namespace

Server::Server(Store& store)
    : receive_(guardian::ReceiveFile::find(guardian::enter("the disk process"))),
      requests_(store, [this] { return receive_->unread() > 0; }),
      buffer_(kMaxRequestBytes),
      calls_(kReceiveDepth) {}

void Server::run(std::int64_t age_limit) {
  const auto start = [](intptr_t self, intptr_t, intptr_t) {
    reinterpret_cast<Server*>(self)->receive();
  };
  // With a stack of its own, so that nothing is copied when it starts a request's thread.
  ThreadImp* receiver =
      Thread_Create_Static(256 << 10, start, reinterpret_cast<intptr_t>(this), 0, 0);
  if (receiver == nullptr) throw std::bad_alloc();
  Thread_Set_Priority(receiver, kBackgroundPriority);
  for (int idle_ticks = 0; idle_ticks < kIdleTicks;) {
    const std::uint64_t before = arrivals_;
    Thread_Sleep(kTickMicroseconds);
    requests_.tidy(age_limit);
    idle_ticks = sessions_.empty() && unanswered_ == 0 && arrivals_ == before ? idle_ticks + 1 : 0;
  }
}

void Server::receive() {
  const auto start = [](intptr_t self, intptr_t tag_and_label, intptr_t size) {
    reinterpret_cast<Server*>(self)->serve(static_cast<short>(tag_and_label),
                                           static_cast<short>(tag_and_label >> 16), size);
  };
  for (;;) {
    std::int32_t size = 0;
    const short error = READUPDATEXL(0, buffer_.data(), buffer_.size(), &size);
    if (error == kNoMessageTag || error == kNoResources) {
      Thread_Sleep(100);  // Commits will free some.
      continue;
    }
    if (error != kOk && error != kSystemMessage) std::abort();
    zsys_ddl_recvinformation2_def info;
    FILE_GETRECEIVEINFOL_(reinterpret_cast<short*>(&info));
    ++arrivals_;
    if (error == kSystemMessage) {
      on_system_message({buffer_.data(), static_cast<std::size_t>(size)}, info);
    } else if (Thread_Create(start, reinterpret_cast<intptr_t>(this),
                             info.z_openlabel << 16 | info.z_messagetag, size) == nullptr) {
      REPLYXL(, , , info.z_messagetag, kNoResources);
    }
    // That thread, and all that it or the message wakes, go first. So requests start in order.
    Thread_Yield();
  }
}

void Server::add_session(std::string_view message, const zsys_ddl_recvinformation2_def& info) {
  const auto open = as<zsys_ddl_smsg_open_def>(message);
  const std::optional<guardian::ProcessName> name = guardian::parse_process_name(
      message.substr(open.z_opener_name.zoffset, open.z_opener_name.zlen));
  zsys_ddl_smsg_open_reply_def reply{ZSYS_VAL_SMSG_OPEN, 0};
  while (reply.z_openid < INT16_MAX && sessions_.contains(reply.z_openid)) ++reply.z_openid;
  const Client client{guardian::pid_in(guardian::sequence_in(info.z_sender)),
                      name ? name->name : ""};
  const bool has_room =
      sessions_.emplace(reply.z_openid, std::make_shared<Session>(Session{client})).second;
  REPLYXL(reinterpret_cast<char*>(&reply), sizeof(reply), , info.z_messagetag,
          has_room ? kOk : kNoResources);
}

void Server::on_system_message(std::string_view message,
                               const zsys_ddl_recvinformation2_def& info) {
  const auto number = as<short>(message);
  if (number == ZSYS_VAL_SMSG_OPEN) return add_session(message, info);
  if (number == ZSYS_VAL_SMSG_CLOSE) {
    if (const auto ended = sessions_.extract(info.z_openlabel)) requests_.end(*ended.mapped());
  } else if (number == ZSYS_VAL_SMSG_QMSGCANCELLED) {
    interrupt_wait(kTimedOut, calls_.at(as<short>(message.substr(sizeof(number)))));
  }
  REPLYXL(, , , info.z_messagetag, number == ZSYS_VAL_SMSG_CLOSE ? kOk : kNotAllowed);
}

void Server::serve(short tag, short label, std::size_t size) {
  const std::shared_ptr<Session> session = sessions_.at(label);
  Call& call = calls_[tag] = {arrivals_, &session->client};
  DiskRequest request;
  DiskReply reply;
  Error error = kOtherVersion;
  ++unanswered_;
  try {
    if (decode({buffer_.data(), size}, request) && request.version == kProtocolVersion) {
      error = requests_.perform(*session, call, request, reply);
    }
  } catch (const StoreFailure& failure) {
    error = logged(failure);
    reply = {};
  }
  --unanswered_;
  // REPLYXL would also make a record of this thread's last error.
  receive_->reply(tag, encode(reply_, reply), false, error);
}

}  // namespace enscribe::disk
