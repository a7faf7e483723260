#include "porting/pathway/pathsend/requester.h"

#include <derror.h>
#include <pathsend.h>

#include <algorithm>

namespace pathway {

using namespace guardian;

namespace {

constexpr short kMaxNowaitSends = 255;
constexpr std::size_t kMaxDialogs = 256;

}  // namespace

// The kind of file by which AWAITIOX and CANCEL know sends. No name opens it.
class Requester::SendFile final : public File {
 public:
  SendFile(Requester& requester, const Opening& opening)
      : File(requester.process_, "$PATHSEND", opening, {Device::kProcess}), requester_(requester) {
    Mode in_any_order{.function = 30, .param1 = 1, .param2 = {}, .wants_last = false};
    File::set_mode(in_any_order);
  }

  using File::settle;

  const Send* starting = nullptr;  // Until begin has taken it.
  SendInfo latest;                 // Of the send that was finished last.

 private:
  Error admit(const Request& request) override {
    return request.action == Action::kOwn && starting != nullptr ? kOk : kNotAllowed;
  }
  [[nodiscard]] bool carries_transaction(const Request& /*request*/) const override { return true; }
  void begin(Operation& operation) override {
    requester_.begin(*this, operation, *std::exchange(starting, nullptr));
  }
  void wait_alone(Operation& operation) override { requester_.wait_alone(operation); }
  Completion finish(Operation& operation) override {
    latest = requester_.finish(operation);
    process_.callers.note_send(latest);
    return File::finish(operation);
  }
  void abandon(Operation& operation) override { requester_.abandon(operation); }
  void shut(short /*tape_disposition*/) override {
    for (const Operation& operation : operations()) requester_.abandon(operation);
  }

  Requester& requester_;
};

Requester& Requester::of(Process& process) {
  static Requester& requester = *new Requester(process);
  return requester;
}

Requester::Requester(Process& process)
    : process_(process), waited_(std::make_shared<SendFile>(*this, Opening{})) {}

// ---- Sends ----

Sent Requester::send(Send& send) {
  Envelope& envelope = send.envelope;
  const bool begins = envelope.verb == Verb::kBeginDialog;
  if (envelope.verb != Verb::kSend) {
    const SendInfo refusal = begins ? begin_dialog(envelope) : check_dialog(envelope.dialog, true);
    if (refusal.error != 0) return {refusal};
  }
  const Sent sent = guarded(Sent{{FEScPFSUseError, kNoResources}}, [&] { return start(send); });
  // Without the first send there is no dialog.
  if (const auto dialog = dialogs_.find(envelope.dialog); begins && dialog != dialogs_.end() &&
                                                          dialog->second.state == Dialog::kOpen &&
                                                          sent.failure.error != 0) {
    dialogs_.erase(dialog);
    envelope.dialog = 0;
  }
  return sent;
}

Sent Requester::start(const Send& send) {
  if (!send.is_nowait) {
    waited_->starting = &send;
    const Completion completion = waited_->perform(send.request);
    const Error error = completion.status.error;
    if (error == kOk || error == FECONTINUE) return {{}, completion};
    return {error == kSendFailed ? waited_->latest : SendInfo{FEScSendOperationAborted, error}};
  }
  if (!nowait_ || nowait_->is_closed()) {
    const Opening opening{.nowait_depth = kMaxNowaitSends, .filenum = process_.files.free_number()};
    if (opening.filenum < 0) throw std::bad_alloc();
    const auto file = std::make_shared<SendFile>(*this, opening);
    process_.files.insert(file);
    nowait_ = file;
  }
  if (std::ssize(nowait_->operations()) == kMaxNowaitSends) return {{FEScTooManySendRequests}};
  nowait_->starting = &send;
  nowait_->start(send.request);
  process_.callers.note_started(*nowait_);
  return {.op_number = nowait_->number()};
}

std::uint32_t Requester::next_id() {
  while (++latest_id_ == 0 || pending_.contains(latest_id_)) {
  }
  return latest_id_;
}

Error Requester::connect(const std::string& monitor, std::shared_ptr<Channel>& channel) {
  if (const auto known = channels_.find(monitor); known != channels_.end()) {
    if (known->second->is_alive()) return channel = known->second, kOk;
    channels_.erase(known);
  }
  auto made = std::make_shared<Channel>(process_, static_cast<Channel::Listener&>(*this));
  if (const Error error = made->open(monitor)) return error;
  channel = channels_[monitor] = std::move(made);
  return kOk;
}

void Requester::begin(SendFile& file, Operation& operation, const Send& send) {
  Dialog* dialog = send.envelope.verb != Verb::kSend ? &dialogs_.at(send.envelope.dialog) : nullptr;
  // Apart at first, in case memory runs out.
  std::map<std::uint32_t, Pending> one;
  operation.id = next_id();
  Pending& pending =
      one.try_emplace(operation.id, Pending{&file, &operation, send.deadline, send.envelope.dialog})
          .first->second;
  SendInfo failure;
  if (send.envelope.verb != Verb::kSendInDialog) {
    if (const Error error = connect(send.monitor, pending.channel)) {
      failure = {FEScPathmonConnect, error};
    }
  } else if (dialog->state == Dialog::kAborted) {
    failure = {FEScDialogAborted, dialog->cause};
  } else if (pending.channel = dialog->channel; !pending.channel->is_alive()) {
    failure = {FEScDialogAborted, kPathDown};
  }
  if (failure.error == 0 && !operation.is_waited && !pending.channel->watch()) {
    throw std::bad_alloc();
  }
  if (failure.error == 0) {
    Bytes message(sizeof(Envelope) + operation.write_count);
    bytes_of(send.envelope).copy(message.data(), sizeof(Envelope));
    std::copy_n(operation.source, operation.write_count, message.data() + sizeof(Envelope));
    pending.channel->post(
        {.kind = Kind::kWriteRead,
         .id = operation.id,
         .is_big_endian = operation.is_big_endian,
         .count = static_cast<std::uint32_t>(sizeof(Verdict) + operation.read_count),
         .transaction = operation.transaction ? operation.transaction->id : 0},
        message.view());
    if (send.deadline < alarm_.time()) process_.events.set_alarm(alarm_, send.deadline);
  } else {
    fail(pending, failure);
  }
  if (dialog != nullptr) {
    dialog->is_busy = true;
    dialog->channel = pending.channel;
  }
  pending_.merge(one);
}

// With nothing else to attend to, reading the one socket saves a system call.
void Requester::wait_alone(Operation& operation) {
  if (operation.done) return;
  const Pending& pending = pending_.at(operation.id);
  if ((!process_.may_wait_alone() || pending.deadline != kNever) && pending.channel->watch())
    return;
  while (!operation.done) {
    // What was posted before the monitor answered the open may not have fitted the socket.
    if (Channel::any_backlog() && pending.channel->watch()) return;
    pending.channel->receive_or_wait();
  }
}

SendInfo Requester::finish(const Operation& operation) {
  const auto pending = pending_.extract(operation.id);
  if (pending.mapped().dialog != 0) update_dialog(pending.mapped());
  return pending.mapped().outcome;
}

void Requester::abandon(const Operation& operation) {
  const auto entry = pending_.extract(operation.id);
  Pending& pending = entry.mapped();
  if (!operation.done) cancel(pending, kOk);
  if (pending.dialog == 0) return;
  Dialog& dialog = dialogs_.at(pending.dialog);
  dialog.is_busy = false;
  abort(pending.dialog, dialog, kTimedOut, true);
}

void Requester::fail(Pending& pending, SendInfo outcome) {
  pending.outcome = outcome;
  pending.file->settle(*pending.operation, kSendFailed);
}

void Requester::cancel(Pending& pending, short cause) {
  const Frame frame{.kind = Kind::kCancel, .id = pending.operation->id};
  guarded(false, [&] { return pending.channel->post(frame), true; });
  fail(pending, {FEScSendOperationAborted, cause});
}

// ---- What ends a send ----

void Requester::on_reply(const Frame& frame, std::string_view payload) {
  const auto found = pending_.find(frame.id);
  // It crossed a cancellation, or answers the abort of a dialog.
  if (found == pending_.end() || found->second.operation->done) return;
  Pending& pending = found->second;
  Operation& operation = *pending.operation;
  if (frame.dooms_transaction != 0) process_.transactions.doom(operation.transaction);
  if (frame.code == kTooManyMessages) return fail(pending, {FEScTooManySendRequests, frame.code});
  const std::optional<Verdict> verdict = take_header<Verdict>(payload);
  if (frame.code != kOk || !verdict || payload.size() > operation.read_count) {
    return fail(pending, {FEScPathmonMessage, frame.code});
  }
  if (verdict->error != 0) return fail(pending, {verdict->error, verdict->file_error});
  // A parked thread's buffer may be away.
  if (!operation.is_waited || !process_.events.parks_threads()) {
    payload.copy(operation.buffer, payload.size());
  } else if (!guarded(false, [&] { return operation.input = Bytes(payload), true; })) {
    return fail(pending, {FEScPFSUseError, kNoResources});
  }
  pending.file->settle(operation, static_cast<Error>(verdict->file_error), payload.size());
}

void Requester::on_lost(const Channel& channel, Error error) {
  for (auto& [id, pending] : pending_) {
    if (pending.channel.get() != &channel || pending.operation->done) continue;
    if (error == kPathDown) process_.transactions.doom(pending.operation->transaction);
    fail(pending, {FEScPathmonConnect, error});
  }
}

bool Requester::on_ready(std::uint32_t /*events*/) {
  const Time now = time_now();
  Time next = kNever;
  for (auto& [id, pending] : pending_) {
    if (pending.operation->done) continue;
    if (pending.deadline > now) {
      next = std::min(next, pending.deadline);
    } else {
      cancel(pending, kTimedOut);
      process_.transactions.doom(pending.operation->transaction);
    }
  }
  process_.events.set_alarm(alarm_, next);
  return false;
}

// ---- Dialogs ----

SendInfo Requester::begin_dialog(Envelope& envelope) {
  // A program may or may not free the id of a dialog whose first send failed.
  if (dialogs_.size() == kMaxDialogs) {
    std::erase_if(dialogs_, [](const auto& each) {
      return each.second.state == Dialog::kAborted && !each.second.has_begun &&
             !each.second.is_busy;
    });
  }
  if (dialogs_.size() == kMaxDialogs) return {FEScTooManyDialogs};
  Dialog dialog{.is_tied = envelope.takes_any_transaction == 0};
  if (dialog.is_tied) {
    dialog.transaction = process_.current_transaction();
    dialog.hold = process_.transactions.hold(dialog.transaction, &Transactions::Part::requests);
  }
  do {
    latest_dialog_ = (latest_dialog_ % INT32_MAX) + 1;
  } while (!dialogs_.try_emplace(latest_dialog_, dialog).second);
  envelope.dialog = latest_dialog_;
  return {};
}

SendInfo Requester::check_dialog(std::int32_t id, bool is_send) {
  const auto found = dialogs_.find(id);
  if (found == dialogs_.end()) return {FEScDialogInvalid};
  const Dialog& dialog = found->second;
  if (dialog.is_busy) return {FEScOutstandingSend};
  if (is_send && dialog.state == Dialog::kEnded) return {FEScDialogEnded};
  if (!dialog.is_tied || dialog.state == Dialog::kAborted) return {};
  // Once its transaction is over, a dialog can be closed under any.
  const Transactions::Part* part = process_.transactions.find(dialog.transaction);
  const bool is_over = dialog.transaction != 0 && (part == nullptr || part->is_doomed);
  if (is_over) return is_send ? SendInfo{FEScTransactionAborted} : SendInfo{};
  if (process_.current_transaction() != dialog.transaction) return {FEScChangedTransid};
  return {};
}

void Requester::update_dialog(const Pending& pending) {
  Dialog& dialog = dialogs_.at(pending.dialog);
  dialog.is_busy = false;
  if (const auto [error, cause] = pending.outcome; error != 0) {
    const bool reached_server = error == FEScDialogAborted || error == FEScServerLinkConnect;
    return abort(pending.dialog, dialog, cause, dialog.has_begun || reached_server);
  }
  dialog.has_begun = true;
  if (pending.operation->status.error == FECONTINUE) return;
  dialog.state = Dialog::kEnded;
  dialog.hold = nullptr;
}

// The monitor is told even if it may know already.
void Requester::abort(std::int32_t id, Dialog& dialog, short cause, bool dooms) {
  if (dialog.state != Dialog::kOpen) return;
  dialog.state = Dialog::kAborted;
  dialog.cause = cause;
  if (dooms) process_.transactions.doom(dialog.hold);
  dialog.hold = nullptr;
  if (!dialog.channel) return;
  const Envelope envelope{.verb = Verb::kAbortDialog, .dialog = id};
  const Frame frame{.kind = Kind::kWriteRead, .id = next_id()};
  guarded(false, [&] { return dialog.channel->post(frame, bytes_of(envelope)), true; });
}

SendInfo Requester::close_dialog(std::int32_t id, bool aborts) {
  if (const SendInfo refusal = check_dialog(id, false); refusal.error != 0) return refusal;
  Dialog& dialog = dialogs_.at(id);
  if (!aborts && dialog.state == Dialog::kOpen) return {FEScDialogOutstanding};
  abort(id, dialog, kOk, true);
  dialogs_.erase(id);
  return {};
}

}  // namespace pathway
