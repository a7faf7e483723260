#include "porting/guardian/messaging/receive_file.h"

#include <algorithm>
#include <cstring>

namespace guardian {

namespace {

constexpr std::size_t kDefaultIncomingLimit = 255;
constexpr short kReportCancellations = 4;
constexpr std::size_t kMaxKeptNotices = 4096;

bool is_request(const Message& message) {
  return !message.is_system() || message.kind == Kind::kSetMode || message.kind == Kind::kControl;
}

ReceiveInfo info_of(const Message& message) {
  zsys_ddl_recvinformation2_def info{};
  info.z_iotype = message.is_system() ? short{0} : static_cast<short>(message.kind);
  info.z_filenum = message.origin.filenum;
  info.z_messagetag = message.tag;
  info.z_openlabel = message.origin.label;
  info.z_maxreplycount = static_cast<std::int32_t>(message.max_reply);
  info.z_syncid = message.sync_id;
  info.z_sender = message.origin.process;
  info.z_dialoginfo = static_cast<short>(message.dialog);
  return {info, message.origin.name, message.is_big_endian, message.transaction};
}

}  // namespace

ReceiveFile::ReceiveFile(Process& process, const Opening& opening)
    : File(process, "$RECEIVE", opening, {Device::kReceive}),
      listener_(process.events, [this](Descriptor socket) { accept(std::move(socket)); }),
      by_tag_(opening.depth) {
  for (int tag = opening.depth - 1; tag >= 0; --tag) free_tags_.push_back(static_cast<short>(tag));
}

std::optional<Error> ReceiveFile::open(Process& process, std::string_view name, Opening& opening) {
  constexpr int kNeedMessages = ZSYS_VAL_OPENOPT_NOTRANS | ZSYS_VAL_OPENOPT_LOCALESUPPORT;
  if (!is_receive(name)) return std::nullopt;
  if (opening.nowait_depth > 1) return kTooManyOperations;
  if ((opening.options & ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) != 0 &&
      (opening.options & kNeedMessages) != 0) {
    return kBadValue;
  }
  if (process.files.find(0)) return kInUse;
  OwnName& own_name = process.own_name;
  if (const Error error = own_name.claim()) return error;
  own_name.listen_if_unnamed();
  opening.filenum = 0;
  const auto file = std::make_shared<ReceiveFile>(process, opening);
  if (own_name.listener() >= 0 && !file->listener_.start(own_name.listener())) return kNoResources;
  if (const Error error = add_file(process, file)) return error;
  own_name.set_opens_at_once(file->suppresses_messages());
  file->on_timers_changed();
  if (!process.admits_only_creator) {
    for (; !process.notices.empty(); process.notices.pop_front()) {
      notify(process, std::move(process.notices.front()));
    }
    file->accept_held();
  }
  process.events.serve();  // For the openers that have been waiting.
  return kOk;
}

std::shared_ptr<ReceiveFile> ReceiveFile::find(const Process& process) {
  return std::static_pointer_cast<ReceiveFile>(process.files.find(0));
}

void ReceiveFile::notify(Process& process, Notice notice) {
  const auto file = find(process);
  if (file && !process.admits_only_creator) {
    Text& text = file->has_old_format() ? notice.old_text : notice.text;
    file->post({.kind = Kind::kReply, .text = std::move(text)}, arrival_time());
    return;
  }
  if (process.notices.size() == kMaxKeptNotices) process.notices.pop_front();
  process.notices.push_back(std::move(notice));
}

void ReceiveFile::shut(short /*tape_disposition*/) {
  process_.own_name.set_opens_at_once(false);
  listener_.stop();
  process_.linger();
  process_.events.set_alarm(alarm_, kNever);
  queue_.clear();
  by_tag_.clear();
  openers_.clear();
}

bool ReceiveFile::begin_startup(Opener& opener, const Origin& origin) {
  static bool has_had_startup = false;
  if (own_birth() == nullptr || sequence_in(origin.process) != own_birth()->creator ||
      std::exchange(has_had_startup, true)) {
    return false;
  }
  is_starting_ = !suppresses_messages();
  starter_ = &opener;
  return true;
}

void ReceiveFile::remove(Opener& opener) {
  if (&opener == starter_) starter_ = nullptr;
  openers_.erase(&opener);
}

bool ReceiveFile::must_hold(const Descriptor& socket) const {
  if (process_.admits_only_creator) {
    return serial_ != 0 || !openers_.empty() || peer_pid(socket) != pid_in(own_birth()->creator);
  }
  return is_starting_ && (starter_ == nullptr || starter_->has_hung_up());
}

void ReceiveFile::accept_held() {
  is_starting_ = false;
  for (Descriptor& socket : std::exchange(process_.held_openers, {})) accept(std::move(socket));
}

void ReceiveFile::accept(Descriptor socket) {
  const auto add = [&] {
    if (must_hold(socket)) return process_.held_openers.push_back(std::move(socket)), false;
    auto owned = std::make_unique<Opener>(*this, process_.events);
    Opener* opener = owned.get();
    opener->attach(std::move(socket));
    if (!opener->watch()) return false;
    return openers_.emplace(opener, std::move(owned)).second;
  };
  if (!guarded(false, add)) return;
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

Message& ReceiveFile::post(QueueEntry entry, Time sent) {
  Message& message = *entry.mapped();
  ++serial_;
  entry.key() = message.rank = rank_of(message.origin, sent);
  if (is_request(message)) ++requests_;
  queue_.insert(std::move(entry));
  offer_message();
  return message;
}

QueueEntry ReceiveFile::new_close() const {
  return new_entry({.kind = Kind::kClose, .text = close_text(has_old_format())});
}

void ReceiveFile::post_close(QueueEntry close, const Origin& origin, short tape_disposition,
                             Time when) {
  close.mapped()->origin = origin;
  set_tape_disposition(close.mapped()->text, tape_disposition);
  post(std::move(close), when);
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
    const zsys_ddl_smsg_qmsgcancelled_def notice{ZSYS_VAL_SMSG_QMSGCANCELLED, message.tag};
    message.cancellation_notice = guarded(std::nullopt, [&] {
      return std::optional(post({.kind = Kind::kCancel, .text = text_of(notice)}, when).rank);
    });
  }
}

void ReceiveFile::count_out(const Message& message) {
  if (is_request(message)) --requests_;
}

Time ReceiveFile::timer_arrival() const {
  return process_.events.as_arrival(process_.timers.first_expiry());
}

bool ReceiveFile::timer_is_due() const { return timer_arrival() <= process_.events.latest_pass(); }

void ReceiveFile::on_timers_changed() {
  process_.events.set_alarm(alarm_, timer_is_due() ? kNever : process_.timers.first_expiry());
  if (timer_is_due()) offer_message();
}

bool ReceiveFile::on_ready(std::uint32_t /*events*/) {
  offer_message();
  return false;
}

// ---- Reading ----

Error ReceiveFile::admit(const Request& request) {
  if (request.action == Action::kRead) return kOk;
  if (request.action != Action::kReadUpdate || by_tag_.empty()) return kNotAllowed;
  return free_tags_.empty() ? kNoMessageTag : kOk;
}

void ReceiveFile::begin(Operation& /*operation*/) {
  if (is_starting_ && starter_ == nullptr && queue_.empty()) accept_held();
  if (std::exchange(has_been_read_, true)) return;
  for (const auto& [opener, owner] : openers_) opener->confirm();
}

bool ReceiveFile::is_finished(const Operation& operation) {
  if (operation.action == Action::kOpen) return true;
  return has_message() && (operation.action == Action::kRead || !free_tags_.empty());
}

Completion ReceiveFile::perform(const Request& request) {
  Operation read(request, true);
  Error error = admit(read);
  if (error == kOk) {
    begin(read);
    has_had_waited_readx_ |= read.action == Action::kRead;
    error = process_.events.wait_afresh(&waiters(), kNever,
                                        [&] { return is_closed() || is_finished(read); });
  }
  if (is_closed()) return {kNotOpen};
  const Completion completion = error == kOk ? finish(read) : Completion{error};
  if (has_message()) offer_message();  // To the next reader.
  return completion;
}

std::unique_ptr<Message> ReceiveFile::take_next() {
  Timers& timers = process_.timers;
  if (timer_is_due() && (queue_.empty() || rank_of({}, timer_arrival()) < queue_.begin()->first)) {
    const Timers::Timer timer = timers.first();
    const zsys_ddl_smsg_timesignal_def text{ZSYS_VAL_SMSG_TIMESIGNAL, timer.param1, timer.param2};
    auto message = std::make_unique<Message>(Message{.kind = Kind::kReply, .text = text_of(text)});
    timers.cancel(timer.tag);
    on_timers_changed();
    return message;
  }
  Message& next = *queue_.begin()->second;
  next.part = process_.transactions.hold(next.transaction, &Transactions::Part::messages);
  return std::move(queue_.extract(queue_.begin()).mapped());
}

Completion ReceiveFile::finish(Operation& operation) {
  if (operation.action == Action::kOpen) return {kOk};
  std::unique_ptr<Message> message = guarded(nullptr, [&] { return take_next(); });
  if (!message) return {kNoResources};
  ++process_.messages_read;
  Text text = std::move(message->text);
  if (operation.is_big_endian) reorder(text.bytes.data(), text.bytes.size(), text.layout);
  message->count_read = text.bytes.view().copy(operation.buffer, operation.read_count);
  const Completion completion{message->is_system() ? kSystemMessage : kOk, message->count_read};
  if (operation.action == Action::kRead) {
    process_.callers.note_received(*this, info_of(*message));
    answer(*message, {}, kOk);
  } else {
    const short tag = message->tag = free_tags_.back();
    free_tags_.pop_back();
    sum_of_used_tags_ += tag;
    process_.callers.note_received(*this, info_of(*message));
    process_.callers.set_transaction(message->transaction);
    by_tag_[tag] = std::move(message);
  }
  return completion;
}

ReceiveInfo ReceiveFile::latest_info() const {
  const ReceiveInfo* info = process_.callers.received(*this);
  return info != nullptr ? *info : info_of({});
}

// ---- Answering ----

const Message* ReceiveFile::unanswered(long long tag) const {
  return tag >= 0 && tag < std::ssize(by_tag_) ? by_tag_[tag].get() : nullptr;
}

Completion ReceiveFile::reply(std::optional<long long> tag, std::string_view data,
                              bool is_big_endian, short error) {
  if (by_tag_.empty()) return {kNotAllowed};
  if (!tag && by_tag_.size() - free_tags_.size() > 1) return {kMissingParameter};
  const long long chosen = tag.value_or(sum_of_used_tags_);
  if (unanswered(chosen) == nullptr) return {kNoMessageTag};
  // The process's last word on a transaction must not leave work under it going on.
  if (const Transactions::Hold& part = by_tag_[chosen]->part) {
    if (part->requests > 0 && part->beginnings + part->messages == 1 && !part->is_doomed &&
        !by_tag_[chosen]->cancelled) {
      return {kTransactionBusy};
    }
    if (part->id == process_.callers.transaction()) process_.callers.set_transaction(0);
  }
  const std::unique_ptr<Message> message = std::move(by_tag_[chosen]);
  free_tags_.push_back(message->tag);
  sum_of_used_tags_ -= message->tag;
  // Unread, it would soon name the tag's next message.
  if (message->cancellation_notice) queue_.erase(*message->cancellation_notice);
  char words[sizeof(zsys_ddl_smsg_setmode_reply_def)];  // The longest that the system reads.
  if (is_big_endian && message->is_system()) {
    data = {words, data.copy(words, sizeof(words))};
    reorder_words(words, data.size());
  }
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
      guarded(false,
              [&] { return post_close(new_close(), message.origin, 0, arrival_time()), true; });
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
