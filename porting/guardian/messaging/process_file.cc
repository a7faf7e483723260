#include "porting/guardian/messaging/process_file.h"

#include <sys/resource.h>
#include <zsysc.h>

#include <cstring>

#include "porting/guardian/messaging/identity.h"

namespace guardian {

namespace {

constexpr int kMaxSyncDepth = 15;

// A full nowait depth of the largest requests is half of this. The rest is for cancelled ones that
// a stopped server has not taken.
constexpr std::size_t kMaxBacklog = 64 << 20;

std::optional<Kind> kind_of(Action action) {
  switch (action) {
    case Action::kRead:
      return Kind::kRead;
    case Action::kWrite:
      return Kind::kWrite;
    case Action::kWriteRead:
      return Kind::kWriteRead;
    case Action::kControl:
      return Kind::kControl;
    case Action::kSetMode:
      return Kind::kSetMode;
    default:
      return std::nullopt;
  }
}

}  // namespace

ProcessFile::ProcessFile(Process& process, const ProcessName& name, const Opening& opening)
    : File(process, full_text(name), opening, {Device::kProcess}),
      Link(process.events, SIZE_MAX),
      server_(name) {}

std::optional<Error> ProcessFile::open(Process& process, std::string_view name, Opening& opening) {
  const std::optional<ProcessName> server = parse_process_name(name);
  if (!server) return std::nullopt;
  if (opening.depth > kMaxSyncDepth) return kBadValue;
  // The program may have set its name since it started. If that is refused, it opens unnamed.
  if (!process.files.find(0)) process.own_name.claim_if_changed();
  const auto file = std::make_shared<ProcessFile>(process, *server, opening);
  Descriptor socket;
  if (const Error error = file->entry_.emplace(file->server_).connect(socket)) return error;
  file->attach(std::move(socket));
  return !file->is_nowait() || file->watch() ? add_file(process, file) : kNoResources;
}

void ProcessFile::send_open(Operation& operation) {
  OpenRequest request{.opener_sequence = own_sequence(),
                      .server_sequence = server_.sequence.value_or(kAnySequence),
                      .filenum = number(),
                      .access = opening().access,
                      .exclusion = opening().exclusion,
                      .nowait_depth = opening().nowait_depth,
                      .sync_depth = opening().depth,
                      .options = opening().options,
                      .priority = static_cast<std::int16_t>(-getpriority(PRIO_PROCESS, 0))};
  process_.own_name.name().copy(request.opener_name, kMaxNameLength);
  server_.qualifier.copy(request.qualifier, kMaxQualifierLength);
  send({.kind = Kind::kOpen, .sent = arrival_time()}, bytes_of(request));
  // Looked at after sending, so that a server that has just opened $RECEIVE cannot miss both.
  if (!server_.sequence && entry_ && entry_->opens_at_once()) end(operation, kOk);
  entry_.reset();
}

Error ProcessFile::admit(const Request& request) {
  if (!kind_of(request.action)) return kNotAllowed;
  // Another thread's SETMODE counts against the nowait depth, which the server enforces.
  if (is_nowait() && has_waited_operations()) return kOperationsPending;
  if (process_.outgoing >= process_.outgoing_limit) return kTooManyMessages;
  return backlog() > kMaxBacklog ? kNoResources : kOk;
}

bool ProcessFile::carries_transaction(const Request& request) const {
  return withholds_transactions_ == 0 && request.action != Action::kOpen &&
         request.action != Action::kSetMode;
}

void ProcessFile::begin(Operation& operation) {
  const std::optional<Kind> kind = kind_of(operation.action);
  operation.id = kind ? sync_id_ + 1 : 0;
  unanswered_[operation.id] = &operation;
  sync_id_ = operation.id;
  ++process_.outgoing;
  ++process_.messages_sent;
  if (!kind) return send_open(operation);
  if (!attached()) return end(operation, kPathDown);
  const zsys_ddl_smsg_control_def control{ZSYS_VAL_SMSG_CONTROL, operation.function,
                                          static_cast<short>(operation.parameter)};
  send({.kind = *kind,
        .id = operation.id,
        .is_big_endian = operation.is_big_endian,
        .count = operation.read_count,
        .dialog_info = operation.dialog_info,
        .sent = arrival_time(),
        .transaction = operation.transaction ? operation.transaction->id : 0},
       kind == Kind::kControl ? bytes_of(control)
                              : std::string_view(operation.source, operation.write_count));
}

// With nothing else to attend to, reading the one socket saves a system call.
void ProcessFile::wait_alone(Operation& operation) {
  if (operation.done || (!process_.may_wait_alone() && watch())) return;
  while (!operation.done) receive_or_wait();
}

Status ProcessFile::set_mode(Mode& mode) {
  if (mode.function == 30) return File::set_mode(mode);
  if (mode.function == 117) {
    const short withholds = mode.param1.value_or(withholds_transactions_);
    if (withholds != 0 && withholds != 1) return kBadValue;
    mode.last[0] = std::exchange(withholds_transactions_, withholds);
    return kOk;
  }
  const int flags = (mode.param1 ? ZSYS_MSK_SETMD_PARM1_VALID : 0) |
                    (mode.param2 ? ZSYS_MSK_SETMD_PARM2_VALID : 0) |
                    (mode.wants_last ? ZSYS_MSK_SETMD_LPARM_VALID : 0);
  const zsys_ddl_smsg_setmode_def message{ZSYS_VAL_SMSG_SETMODE, mode.function,
                                          mode.param1.value_or(0), mode.param2.value_or(0),
                                          static_cast<short>(flags)};
  zsys_ddl_smsg_setmode_reply_def reply{};
  const Completion completion = perform({.action = Action::kSetMode,
                                         .source = reinterpret_cast<const char*>(&message),
                                         .buffer = reinterpret_cast<char*>(&reply),
                                         .write_count = sizeof(message),
                                         .read_count = sizeof(reply)});
  if (completion.count == sizeof(reply)) {
    mode.last[0] = reply.z_param1;
    mode.last[1] = reply.z_param2;
  }
  return completion.status;
}

void ProcessFile::end(Operation& operation, Status status, std::uint32_t count) {
  process_.outgoing -= unanswered_.erase(operation.id);
  settle(operation, status, count);
}

void ProcessFile::end_all(Error error) {
  while (!unanswered_.empty()) {
    Operation& operation = *unanswered_.begin()->second;
    process_.transactions.doom(operation.transaction);
    end(operation, error);
  }
}

void ProcessFile::abandon(Operation& operation) {
  if (operation.action == Action::kOpen) {
    detach();
  } else if (!operation.done) {
    send({.kind = Kind::kCancel, .id = operation.id, .sent = arrival_time()});
  }
  end(operation, kTimedOut);
}

void ProcessFile::shut(short tape_disposition) {
  send({.kind = Kind::kClose, .code = tape_disposition, .sent = arrival_time()});
  detach();
  end_all(kNotOpen);
}

// Nothing can cancel an operation that has stopped the whole process.
char* ProcessFile::place_for(const Frame& frame) {
  const auto found = unanswered_.find(frame.id);
  if (found == unanswered_.end() || process_.events.parks_threads()) return nullptr;
  const Operation& operation = *found->second;
  return operation.is_waited && frame.length <= operation.read_count ? operation.buffer : nullptr;
}

bool ProcessFile::on_frame(const Frame& frame, Payload payload) {
  if (frame.kind != Kind::kReply) return false;
  const auto found = unanswered_.find(frame.id);
  // It crossed a cancellation, or answers an open that did not wait.
  if (found == unanswered_.end()) return true;
  Operation& operation = *found->second;
  if (frame.length > operation.read_count) return false;
  if (frame.dooms_transaction != 0) process_.transactions.doom(operation.transaction);
  // A parked thread's buffer may be away, or the thread may have been killed.
  if (!operation.is_waited || !process_.events.parks_threads()) {
    if (payload.view().data() != operation.buffer)
      payload.view().copy(operation.buffer, frame.length);
  } else if (!guarded(false, [&] { return operation.input = payload.take(), true; })) {
    return end(operation, kNoResources), true;
  }
  end(operation, Status::from_server(frame.code),
      operation.action == Action::kWrite ? frame.count : frame.length);
  return operation.action != Action::kOpen || frame.code == kOk;
}

void ProcessFile::on_other_version(std::uint8_t /*version*/) { end_all(kOtherVersion); }

void ProcessFile::on_closed() { end_all(kPathDown); }

}  // namespace guardian
