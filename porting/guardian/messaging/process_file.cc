#include "porting/guardian/messaging/process_file.h"

#include <sys/resource.h>
#include <zsysc.h>

#include <algorithm>
#include <cstring>

#include "porting/guardian/messaging/identity.h"

namespace guardian {

namespace {

// Cancelled requests that a stopped server has not taken are all that can pile up this high.
constexpr std::size_t kMaxBacklog = 64 << 20;

}  // namespace

ProcessFile::ProcessFile(Process& process, const ProcessName& name, const OpenRequest& request)
    : File(process.files, request.filenum, full_text(name), request.nowait_depth),
      Link(process.events, SIZE_MAX),
      process_(process) {}

Error ProcessFile::open(Process& process, const ProcessName& name, OpenRequest& request) {
  if (name.name.empty()) return kNoSuchProcess;
  request.filenum = process.files.free_number();
  if (request.filenum < 0) return kNoResources;
  NameEntry entry(name.name);
  Descriptor socket;
  if (const Error error = entry.connect(socket)) return error;
  const auto file = std::make_shared<ProcessFile>(process, name, request);
  if (!file->attach(std::move(socket))) return kNoResources;
  process.files.insert(file);

  request.opener_sequence = own_sequence();
  request.server_sequence = name.sequence.value_or(kAnySequence);
  request.priority = static_cast<std::int16_t>(-getpriority(PRIO_PROCESS, 0));
  process.own_name.name().copy(request.opener_name, kMaxNameLength);
  name.qualifier.copy(request.qualifier, kMaxQualifierLength);
  const Error error = file->shake_hands(entry, request);
  if (error != kOk && !file->is_closed()) process.files.close(request.filenum);
  return error;
}

Error ProcessFile::shake_hands(const NameEntry& entry, OpenRequest& request) {
  const Operation opening{.kind = Kind::kOpen, .tag = ZSYS_VAL_AWAITIOTAG_OPEN};
  const bool is_nowait_open = (request.options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0;
  if (is_nowait_open) {
    start(opening);
  } else {
    begin(waited_.emplace_back(opening));
  }
  Operation& operation = (is_nowait_open ? operations_ : waited_).back();
  send({.kind = Kind::kOpen, .sent = time_now()}, bytes_of(request));
  // Looked at after sending, so that a server that has just opened $RECEIVE cannot miss both.
  if (request.server_sequence == kAnySequence && entry.opens_at_once()) settle(operation, kOk);
  return is_nowait_open ? kOk : await(operation).status.error;
}

Error ProcessFile::admit(const Operation& operation) {
  if (operation.kind == Kind::kOpen) return kOk;
  if (!operations_.empty() && operations_.front().kind == Kind::kOpen) return kNotAllowed;
  // Another thread's SETMODE counts against the nowait depth, which the server enforces.
  if (is_nowait() && !std::ranges::all_of(waited_, &Operation::done)) return kOperationsPending;
  if (process_.outgoing >= process_.outgoing_limit) return kTooManyMessages;
  return backlog() > kMaxBacklog ? kNoResources : kOk;
}

void ProcessFile::begin(Operation& operation) {
  ++process_.outgoing;
  if (operation.kind == Kind::kOpen) return;
  operation.id = ++sync_id_;
  if (!attached()) return settle(operation, kPathDown);
  send({.kind = operation.kind,
        .id = operation.id,
        .count = static_cast<std::uint16_t>(operation.read_count),
        .sent = time_now()},
       {operation.buffer, operation.write_count});
}

Completion ProcessFile::perform(const Operation& operation) {
  if (const Error error = admit(operation)) return {error};
  begin(waited_.emplace_back(operation));
  return await(waited_.back());
}

Completion ProcessFile::await(Operation& operation) {
  Events& events = process_.events;
  // With nothing else to attend to, reading the one socket saves a system call.
  if (!events.parks_threads() && !any_backlog() && !table_.any_outstanding(true) &&
      !table_.find(0)) {
    while (!operation.done) receive_or_wait();
  }
  const Error error = events.wait(&operation.waiter, kNever, [&] { return operation.done; });
  if (error != kOk) abandon(operation);
  const Completion completion = error != kOk ? Completion{error} : finish(operation);
  waited_.erase(std::ranges::find(waited_, &operation, [](Operation& each) { return &each; }));
  return completion;
}

Status ProcessFile::set_mode(Mode& mode) {
  if (mode.function == 30) return File::set_mode(mode);
  zsys_ddl_smsg_setmode_def message{
      ZSYS_VAL_SMSG_SETMODE, mode.function, mode.param1.value_or(0), mode.param2.value_or(0),
      static_cast<short>((mode.param1 ? 4 : 0) | (mode.param2 ? 2 : 0) |
                         (mode.wants_last ? 1 : 0))};
  short words[kSetModeLength / 2];
  std::memcpy(words, &message, sizeof(words));
  const Completion reply = perform({.kind = Kind::kSetMode,
                                    .buffer = reinterpret_cast<char*>(words),
                                    .write_count = sizeof(words),
                                    .read_count = 2 + sizeof(mode.last)});
  if (reply.count == 2 + sizeof(mode.last)) std::memcpy(mode.last, &words[1], sizeof(mode.last));
  return reply.status;
}

Completion ProcessFile::finish(Operation& operation) {
  operation.reply.copy(operation.buffer, operation.reply.size());
  return {operation.status, operation.count};
}

void ProcessFile::settle(Operation& operation, Status status) {
  if (std::exchange(operation.done, true)) return;
  --process_.outgoing;
  operation.status = status;
  wake_all(operation.waiter);
  if (is_nowait() && !is_closed()) announce();
}

void ProcessFile::abandon(Operation& operation) {
  if (operation.kind == Kind::kOpen) {
    detach();
  } else if (!operation.done) {
    send({.kind = Kind::kCancel, .id = operation.id, .sent = time_now()});
  }
  settle(operation, kTimedOut);
}

void ProcessFile::shut(short tape_disposition) {
  send({.kind = Kind::kClose, .code = tape_disposition, .sent = time_now()});
  detach();
  for (Operation& operation : operations_) settle(operation, kNotOpen);
  for (Operation& operation : waited_) settle(operation, kNotOpen);
}

bool ProcessFile::on_frame(const Frame& frame, std::string_view payload) {
  if (frame.kind != Kind::kReply) return false;
  for (std::list<Operation>* list : {&operations_, &waited_}) {
    for (Operation& operation : *list) {
      if (operation.done || operation.id != frame.id) continue;
      if (payload.size() > operation.read_count) return false;
      // A parked thread's buffer may be away, or the thread may have been killed.
      if (list == &waited_ && process_.events.parks_threads()) {
        operation.reply = payload;
      } else {
        payload.copy(operation.buffer, payload.size());
      }
      operation.count = operation.kind == Kind::kWrite ? frame.count : payload.size();
      settle(operation, Status::from_server(frame.code));
      return operation.kind != Kind::kOpen || frame.code == kOk;
    }
  }
  return true;  // It crossed a cancellation, or answers an open that did not wait.
}

void ProcessFile::on_closed() {
  for (Operation& operation : operations_) settle(operation, kPathDown);
  for (Operation& operation : waited_) settle(operation, kPathDown);
}

}  // namespace guardian
