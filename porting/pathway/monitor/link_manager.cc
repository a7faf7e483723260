#include "porting/pathway/monitor/link_manager.h"

#include <derror.h>
#include <pathsend.h>

#include <algorithm>
#include <cstring>
#include <threadimp/threadimp.hpp>

namespace pathway {

using guardian::kOk;
using guardian::SendInfo;

namespace {

// The other message tags are for system messages and for PATHCOM.
constexpr int kMaxSends = 4000;

constexpr SendInfo kNoMemory = {FEScPFSUseError, guardian::kNoResources};

}  // namespace

struct LinkManager::Send {
  const guardian::Message& message;
  Envelope envelope;
  DialogKey dialog;
  std::uint32_t count;     // Of the request, and then of the reply.
  guardian::Bytes buffer;  // Room for the verdict, and then either of those.
  Lease lease{};
  Claim claim{};
};

LinkManager::LinkManager(guardian::Process& process, guardian::ReceiveFile& receive,
                         const System& system)
    : process_(process), receive_(receive), system_(system), threads_(receive.opening().depth) {}

void LinkManager::accept(const guardian::Message& message, const Envelope& envelope,
                         std::string_view data) {
  const DialogKey dialog = {guardian::sequence_in(message.origin.process), envelope.dialog};
  if (envelope.verb == Verb::kAbortDialog) {
    abort_range(dialogs_.lower_bound(dialog), dialogs_.upper_bound(dialog));
    return answer(message.tag, {});
  }
  const SendInfo refusal = guardian::guarded(kNoMemory, [&]() -> SendInfo {
    if (message.max_reply < sizeof(Verdict)) return {FEScInvalidBufferLength, guardian::kBadCount};
    if (sends_ == kMaxSends) return {FEScTooManySendRequests};
    const std::size_t room =
        std::max<std::size_t>(sizeof(Verdict) + data.size(), message.max_reply);
    std::unique_ptr<Send> send(new Send{
        message, envelope, dialog, static_cast<std::uint32_t>(data.size()), guardian::Bytes(room)});
    data.copy(send->buffer.data() + sizeof(Verdict), data.size());
    const auto run = [](intptr_t manager, intptr_t owned, intptr_t) {
      const std::unique_ptr<Send> own(reinterpret_cast<Send*>(owned));
      reinterpret_cast<LinkManager*>(manager)->serve(*own);
    };
    threads_[message.tag] = Thread_Create(run, reinterpret_cast<intptr_t>(this),
                                          reinterpret_cast<intptr_t>(send.get()), 0);
    if (threads_[message.tag] == nullptr) return kNoMemory;
    std::ignore = send.release();
    ++sends_;
    return {};
  });
  if (refusal.error != 0) answer(message.tag, refusal);
}

void LinkManager::cancel(short tag) {
  if (tag >= 0 && tag < std::ssize(threads_) && threads_[tag] != nullptr) {
    Thread_Cancel(threads_[tag]);
  }
}

// A send's thread, from beginning to end.
void LinkManager::serve(Send& send) {
  SendInfo outcome = take_link(send);
  if (outcome.error == 0) outcome = forward(send);
  --sends_;
  threads_[send.message.tag] = nullptr;
  answer(send.message.tag, outcome, send.buffer.data(), outcome.error == 0 ? send.count : 0);
}

// Nothing waits between these checks and the claim, so no command can come between them.
SendInfo LinkManager::take_link(Send& send) {
  const Envelope& envelope = send.envelope;
  if (system_.state() == System::State::kShuttingDown) return {FEScPathmonShutDown};
  if (envelope.verb == Verb::kSendInDialog) {
    auto dialog = dialogs_.extract(send.dialog);
    if (!dialog) return {FEScDialogAborted};
    send.lease = std::move(dialog.mapped());
    return {};
  }
  if (!system_.admits_sends()) return {FEScPathmonConnect, guardian::kInUse};
  const auto found = system_.classes().find(
      std::string_view(envelope.class_name, strnlen(envelope.class_name, kMaxClassName)));
  if (found == system_.classes().end()) return {FEScUnknownServerClass};
  ServerClass& server_class = *(send.lease.server_class = found->second);
  if (server_class.is_frozen) return {FEScServerClassFrozen};
  if (send.message.transaction != 0 && !server_class.takes_transactions()) {
    return {FEScServerClassTmfViolation};
  }
  if (envelope.takes_any_transaction != 0) send.lease.dialog_flags = guardian::kAnyTransaction;
  server_class.acquire(send.claim);
  send.lease.link = std::move(send.claim.link);
  if (send.lease.link || send.claim.failure.error != 0) return send.claim.failure;
  return send.message.cancelled ? SendInfo{FEScSendOperationAborted} : kNoMemory;
}

// Makes the send on its link. Afterwards the link is the dialog's, or the class's again.
SendInfo LinkManager::forward(Send& send) {
  Lease& lease = send.lease;
  const auto release = [&](bool is_sound, SendInfo outcome) {
    lease.server_class->release(std::move(lease.link), is_sound);
    return outcome;
  };
  const bool is_later = send.envelope.verb == Verb::kSendInDialog;
  if (is_later && !lease.link->is_connected()) {
    return release(false, {FEScDialogAborted, guardian::kPathDown});
  }
  if (send.message.transaction != 0 && !lease.server_class->takes_transactions()) {
    abort(std::move(lease));
    return {FEScServerClassTmfViolation};
  }
  if (send.message.cancelled && !is_later) return release(true, {FEScSendOperationAborted});

  const bool is_dialog = send.envelope.verb != Verb::kSend;
  const int place = is_later ? guardian::kDialogGoesOn : guardian::kDialogBegins;
  char* const data = send.buffer.data() + sizeof(Verdict);
  process_.callers.set_transaction(send.message.transaction);
  const Link::Reply reply = lease.link->exchange(
      {.action = guardian::Action::kWriteRead,
       .is_big_endian = send.message.is_big_endian,
       .source = data,
       .buffer = data,
       .write_count = send.count,
       .read_count = static_cast<std::uint32_t>(send.message.max_reply - sizeof(Verdict)),
       .dialog_info = static_cast<std::uint16_t>(is_dialog ? place | lease.dialog_flags : 0)},
      lease.server_class->reply_deadline());
  send.count = reply.count;

  const short error = reply.status.error;
  const SendInfo failure = {FEScServerLinkConnect, error};
  if (!is_dialog || error == kOk) return release(true, error == kOk ? SendInfo{} : failure);
  if (!reply.is_from_server) {
    abort(std::move(lease));
    return failure;
  }
  if (error == FEEOF) return release(true, {FEScDialogAborted, error});
  if (error != FECONTINUE) return release(false, failure);
  if (send.message.cancelled || system_.state() == System::State::kShuttingDown) {
    abort(std::move(lease));
  } else {
    abort_range(dialogs_.lower_bound(send.dialog), dialogs_.upper_bound(send.dialog));
    dialogs_.emplace(send.dialog, std::move(lease));
  }
  return {0, error};
}

// `buffer` has room for the verdict, and then the server's reply.
void LinkManager::answer(short tag, SendInfo outcome, char* buffer, std::size_t count) {
  const Verdict verdict{.error = outcome.error, .file_error = outcome.file_error};
  std::string_view reply = guardian::bytes_of(verdict);
  if (count > 0) reply = {buffer, reply.copy(buffer, reply.size()) + count};
  receive_.reply(tag, reply, false, kOk);
}

// ---- Aborting dialogs ----

// Tells the server, by a thread of its own.
void LinkManager::abort(Lease dialog) {
  if (!dialog.link->is_connected())
    return dialog.server_class->release(std::move(dialog.link), false);
  const auto tell = [](Lease lease) {
    const Link::Reply reply = lease.link->exchange(
        {.action = guardian::Action::kWriteRead,
         .dialog_info = static_cast<std::uint16_t>(guardian::kDialogAborted | lease.dialog_flags)},
        lease.server_class->reply_deadline());
    const short error = reply.status.error;
    lease.server_class->release(std::move(lease.link),
                                error == kOk || error == FEEOF || error == guardian::kSuppressed);
  };
  threadimp::spawn(tell, std::move(dialog));
}

void LinkManager::abort_range(std::map<DialogKey, Lease>::iterator first,
                              std::map<DialogKey, Lease>::iterator last) {
  while (first != last) abort(std::move(dialogs_.extract(first++).mapped()));
}

void LinkManager::abort_dialogs(std::uint64_t requester) {
  abort_range(dialogs_.lower_bound({requester, INT32_MIN}),
              dialogs_.upper_bound({requester, INT32_MAX}));
}

void LinkManager::abort_all_dialogs() { abort_range(dialogs_.begin(), dialogs_.end()); }

}  // namespace pathway
