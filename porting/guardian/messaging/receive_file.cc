#include "porting/guardian/messaging/receive_file.h"

#include <algorithm>
#include <cstring>

namespace guardian {

namespace {

constexpr std::size_t kDefaultIncomingLimit = 255;
constexpr short kReportCancellations = 4;

bool is_request(const Message& message) {
  return !message.is_system() || message.kind == Kind::kSetMode;
}

zsys_ddl_recvinformation2_def info_of(const Message& message) {
  zsys_ddl_recvinformation2_def info{};
  info.z_iotype = message.is_system() ? short{0} : static_cast<short>(message.kind);
  info.z_filenum = message.origin.filenum;
  info.z_messagetag = message.tag;
  info.z_openlabel = message.origin.label;
  info.z_maxreplycount = static_cast<std::int32_t>(message.max_reply);
  info.z_syncid = message.sync_id;
  info.z_sender = message.origin.process;
  return info;
}

}  // namespace

ReceiveFile::ReceiveFile(Process& process, int nowait_depth, int receive_depth, int options)
    : File(process.files, 0, "$RECEIVE", nowait_depth),
      process_(process),
      options_(options),
      listener_(process.events, [this](Descriptor socket) { accept(std::move(socket)); }),
      by_tag_(receive_depth),
      latest_info_(info_of({})) {
  for (int tag = receive_depth - 1; tag >= 0; --tag) free_tags_.push_back(static_cast<short>(tag));
}

Error ReceiveFile::open(Process& process, int nowait_depth, int receive_depth, int options) {
  if (process.files.find(0)) return kInUse;
  OwnName& own_name = process.own_name;
  if (const Error error = own_name.claim()) return error;
  const auto file = std::make_shared<ReceiveFile>(process, nowait_depth, receive_depth, options);
  if (own_name.listener() >= 0 && !file->listener_.start(own_name.listener())) return kNoResources;
  process.files.insert(file);
  own_name.set_opens_at_once(file->suppresses_messages());
  file->on_timers_changed();
  if ((options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0) {
    file->start({.kind = Kind::kOpen, .tag = ZSYS_VAL_AWAITIOTAG_OPEN});
  }
  process.events.serve(0);  // For the openers that have been waiting.
  return kOk;
}

std::shared_ptr<ReceiveFile> ReceiveFile::find(const Process& process) {
  return std::static_pointer_cast<ReceiveFile>(process.files.find(0));
}

void ReceiveFile::shut(short /*tape_disposition*/) {
  process_.own_name.set_opens_at_once(false);
  listener_.stop();
  process_.linger();
  process_.events.set_alarm(kNever, nullptr);
  queue_.clear();
  by_tag_.clear();
  openers_.clear();
}

void ReceiveFile::accept(Descriptor socket) {
  auto owned = std::make_unique<Opener>(*this, process_.events);
  Opener* opener = owned.get();
  if (!opener->attach(std::move(socket))) return;
  openers_.emplace(opener, std::move(owned));
  // Read here, its open could overtake a close that came after this pass began.
  process_.events.look_again();
}

// ---- Arriving ----

bool ReceiveFile::is_full() const {
  const std::size_t depth = by_tag_.size();
  return requests_ >= process_.incoming_limit.value_or(
                          kDefaultIncomingLimit + (depth >= kDefaultIncomingLimit ? depth : 0));
}

Rank ReceiveFile::rank_of(const Origin& origin, Time sent) const {
  return {by_priority_ != 0 ? -origin.priority : 0, sent, serial_};
}

void ReceiveFile::offer_message() {
  announce();
  // With every tag in use only a READX can take it, and that may not be the first waiter.
  if (has_had_waited_readx_ && free_tags_.empty() && !by_tag_.empty()) wake_all(waiters());
}

Message& ReceiveFile::post(Message message, Time sent) {
  ++serial_;
  message.rank = rank_of(message.origin, sent);
  if (is_request(message)) ++requests_;
  auto& slot = queue_[message.rank];
  slot = std::make_unique<Message>(std::move(message));
  offer_message();
  return *slot;
}

void ReceiveFile::post_close(const Origin& origin, short tape_disposition, Time when) {
  if (suppresses_messages()) return;
  post({.kind = Kind::kClose,
        .data = close_text(tape_disposition, has_old_format()),
        .origin = origin},
       when);
}

void ReceiveFile::withdraw(Message& message, Time when) {
  if (message.tag < 0) {
    count_out(message);
    queue_.erase(Rank(message.rank));
    return;
  }
  message.opener = nullptr;
  message.cancelled = true;
  if ((message_modes_ & kReportCancellations) != 0) {
    message.cancellation_notice =
        post({.kind = Kind::kCancel, .data = cancellation_text(message.tag)}, when).rank;
  }
}

void ReceiveFile::count_out(const Message& message) {
  if (is_request(message)) --requests_;
}

bool ReceiveFile::timer_is_due() const {
  return process_.timers.first_expiry() <= process_.events.latest_pass();
}

void ReceiveFile::on_timers_changed() {
  process_.events.set_alarm(timer_is_due() ? kNever : process_.timers.first_expiry(), this);
  if (timer_is_due()) offer_message();
}

bool ReceiveFile::on_ready(std::uint32_t /*epoll_events*/) {
  offer_message();
  return false;
}

// ---- Reading ----

Error ReceiveFile::admit(const Operation& operation) {
  if (operation.kind != Kind::kWriteRead) return kOk;
  if (by_tag_.empty()) return kNotAllowed;
  return free_tags_.empty() ? kNoMessageTag : kOk;
}

void ReceiveFile::begin(Operation& operation) {
  if (operation.kind == Kind::kOpen || std::exchange(has_been_read_, true)) return;
  for (const auto& [opener, owner] : openers_) opener->confirm();
}

bool ReceiveFile::is_finished(const Operation& operation) {
  if (operation.kind == Kind::kOpen) return true;
  return has_message() && (operation.kind == Kind::kRead || !free_tags_.empty());
}

Completion ReceiveFile::perform(const Operation& operation) {
  Operation read = operation;
  Error error = admit(read);
  if (error == kOk) {
    begin(read);
    has_had_waited_readx_ |= read.kind == Kind::kRead;
    error = process_.events.wait_afresh(&waiters(), kNever,
                                        [&] { return is_closed() || is_finished(operation); });
  }
  if (is_closed()) return {kNotOpen};
  const Completion completion = error == kOk ? finish(read) : Completion{error};
  if (has_message()) offer_message();  // To the next reader.
  return completion;
}

std::unique_ptr<Message> ReceiveFile::take_next() {
  Timers& timers = process_.timers;
  if (timer_is_due() &&
      (queue_.empty() || rank_of({}, timers.first_expiry()) < queue_.begin()->first)) {
    auto message = std::make_unique<Message>(
        Message{.kind = Kind::kReply, .data = timer_text(timers.take_first())});
    on_timers_changed();
    return message;
  }
  return std::move(queue_.extract(queue_.begin()).mapped());
}

Completion ReceiveFile::finish(Operation& operation) {
  if (operation.kind == Kind::kOpen) return {kOk};
  std::unique_ptr<Message> message = take_next();
  message->count_read = message->data.copy(operation.buffer, operation.read_count);
  std::string().swap(message->data);
  const Completion completion{message->is_system() ? kSystemMessage : kOk, message->count_read};
  if (operation.kind == Kind::kRead) {
    latest_info_ = info_of(*message);
    answer(*message, {}, kOk);
  } else {
    message->tag = free_tags_.back();
    free_tags_.pop_back();
    latest_info_ = info_of(*message);
    by_tag_[latest_info_.z_messagetag] = std::move(message);
  }
  return completion;
}

// ---- Answering ----

const Message* ReceiveFile::unanswered(long long tag) const {
  return tag >= 0 && tag < std::ssize(by_tag_) ? by_tag_[tag].get() : nullptr;
}

Completion ReceiveFile::reply(std::optional<long long> tag, std::string_view data, short error) {
  if (by_tag_.empty()) return {kNotAllowed};
  if (!tag) {
    if (by_tag_.size() - free_tags_.size() > 1) return {kMissingParameter};
    tag = latest_info_.z_messagetag;
    if (unanswered(*tag) == nullptr) {
      tag = std::ranges::find_if(by_tag_, [](const auto& held) { return held != nullptr; }) -
            by_tag_.begin();
    }
  }
  if (unanswered(*tag) == nullptr) return {kNoMessageTag};
  const std::unique_ptr<Message> message = std::move(by_tag_[*tag]);
  free_tags_.push_back(message->tag);
  // Unread, it would soon name the tag's next message.
  if (message->cancellation_notice) queue_.erase(*message->cancellation_notice);
  const std::uint32_t count = answer(*message, data, error);
  if (has_message()) announce();  // A reader may have been waiting for the tag.
  return {kOk, count};
}

std::uint32_t ReceiveFile::answer(Message& message, std::string_view data, short error) {
  count_out(message);
  if (message.kind == Kind::kOpen) {
    zsys_ddl_smsg_open_reply_def reply{};
    if (data.size() == sizeof(reply)) std::memcpy(&reply, data.data(), sizeof(reply));
    if (reply.z_msgnumber == ZSYS_VAL_SMSG_OPEN) message.origin.label = reply.z_openid;
    if (error == kOk && data.size() > sizeof(reply)) error = kBadCount;
    // The server has now counted an opener that is gone.
    if (error == kOk && message.cancelled) {
      post_close(message.origin, 0, process_.events.latest_pass());
    }
  }
  data = data.substr(0, message.max_reply);
  if (message.opener != nullptr) message.opener->answer(message, data, error);
  return data.size();
}

Status ReceiveFile::set_mode(Mode& mode) {
  if (mode.function == 80) {
    mode.last[0] = std::exchange(message_modes_, mode.param1.value_or(message_modes_));
  } else if (mode.function == 36) {
    const short by_priority = mode.param1.value_or(by_priority_);
    if (by_priority != 0 && by_priority != 1) return kBadValue;
    mode.last[0] = std::exchange(by_priority_, by_priority);
  } else {
    return File::set_mode(mode);
  }
  return kOk;
}

}  // namespace guardian
