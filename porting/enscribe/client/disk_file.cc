#include "porting/enscribe/client/disk_file.h"

#include <zsysc.h>

#include <algorithm>

#include "porting/enscribe/client/names.h"
#include "porting/enscribe/client/transactions.h"

namespace enscribe {

using guardian::Action;
using guardian::Operation;

namespace {

constexpr int kRawBytesOption = 0x8000;
enum Control { kWriteEof = 2, kPurgeData = 20, kAllocateExtents = 21 };

enum class Access { kAny, kRead, kWrite };

struct Meaning {
  Verb verb;
  Access access;
  bool locks = false;
};

std::optional<Meaning> meaning_of(const guardian::Request& request) {
  switch (request.action) {
    case Action::kRead:
      return {{Verb::kRead, Access::kRead}};
    case Action::kReadLock:
      return {{Verb::kReadLock, Access::kRead, true}};
    case Action::kReadUpdate:
      return {{Verb::kReadUpdate, Access::kRead}};
    case Action::kReadUpdateLock:
      return {{Verb::kReadUpdateLock, Access::kRead, true}};
    case Action::kWrite:
      return {{Verb::kWrite, Access::kWrite}};
    case Action::kWriteUpdate:
      return {{Verb::kWriteUpdate, Access::kWrite}};
    case Action::kWriteUpdateUnlock:
      return {{Verb::kWriteUpdateUnlock, Access::kWrite}};
    case Action::kLockRecord:
      return {{Verb::kLockRecord, Access::kAny, true}};
    case Action::kUnlockRecord:
      return {{Verb::kUnlockRecord, Access::kAny}};
    case Action::kLockFile:
      return {{Verb::kLockFile, Access::kAny, true}};
    case Action::kUnlockFile:
      return {{Verb::kUnlockFile, Access::kAny}};
    case Action::kControl:
      if (request.function == kWriteEof) return {{Verb::kSetEof, Access::kWrite}};
      if (request.function == kPurgeData) return {{Verb::kPurgeData, Access::kWrite}};
      // Room is taken as it is needed, so this only has to find the file.
      if (request.function == kAllocateExtents) return {{Verb::kDescribeOpen, Access::kWrite}};
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

DiskRequest open_request(std::uint32_t number, const std::string& name,
                         const guardian::Opening& opening, std::int64_t created = 0) {
  return {.verb = Verb::kOpen,
          .open = number,
          .data = encoded(OpenArguments{name, opening.access, opening.exclusion, created})};
}

std::string big_endian(std::string_view number, bool is_so_already) {
  std::string bytes(number);
  if (!is_so_already) guardian::reorder_number(bytes.data(), bytes.size());
  return bytes;
}

}  // namespace

// ---- Opening and closing ----

DiskFile::DiskFile(Process& process, const guardian::Opening& opening, Opened opened)
    : File(process, with_node(opened.description.name), opening,
           {guardian::Device::kDisk, 0, static_cast<short>(opened.description.attributes.structure),
            opened.description.attributes.code}),
      opened_(std::move(opened)),
      name_as_opened_(name()) {
  if (attributes().structure != Structure::kKeySequenced) position(0);
}

std::optional<Error> DiskFile::open(Process& process, std::string_view name,
                                    guardian::Opening& opening) {
  std::string full;
  if (full_name(name, full) != kOk || linux_file(full)) return std::nullopt;
  if (opening.nowait_depth > 1) return kTooManyOperations;
  if (!Session::has_store()) return kNotFound;
  manage_transactions(process);
  Opened opened;
  if (const Error error = Session::connect(process, opened.session)) return error;
  const std::shared_ptr<Session> session = opened.session;
  const DiskRequest close{.verb = Verb::kClose, .open = opened.number = session->new_open_number()};
  DiskReply reply;
  const Error result = session->call(open_request(opened.number, full, opening), reply);
  if (result != kOk && result != kKeyFileNotOpened) return result;
  const Error error = guardian::guarded(kNoResources, [&] {
    if (!decode(reply.data, opened.description, opened.working_keys)) return kOtherVersion;
    const Attributes& attributes = opened.description.attributes;
    if ((opening.options & kRawBytesOption) != 0 &&
        attributes.structure != Structure::kUnstructured) {
      return attributes.has(kAudited) ? kAuditedFile : kNotAllowed;
    }
    // Another thread may have taken the number during the wait.
    if ((opening.filenum = process.files.free_number()) < 0) return kNoResources;
    opening.warning = result;
    return add_file(process, std::make_shared<DiskFile>(process, opening, std::move(opened)));
  });
  if (error != kOk) session->send(close);
  return error;
}

// After the disk process has died. An open that kept others out cannot pretend that it still did.
Error DiskFile::reattach() {
  if (!unanswered_.empty() || opened_.session->is_alive()) return kOk;
  if (may_hold_locks_ || opening().exclusion != ZSYS_VAL_OPENEXCL_SHARED) return kPathDown;
  const std::string folder = opened_.session->folder();
  if (const Error error = Session::connect(process_, folder, opened_.session)) return error;
  opened_.number = opened_.session->new_open_number();
  opened_.session->send(open_request(opened_.number, opened_.description.name, opening(),
                                     opened_.description.created));
  return kOk;
}

void DiskFile::shut(short /*tape_disposition*/) {
  while (!unanswered_.empty()) abandon(*unanswered_.back());
  guardian::guarded(
      0U, [&] { return opened_.session->send({.verb = Verb::kClose, .open = opened_.number}); });
}

// ---- Reads, writes and locks ----

Error DiskFile::admit(const guardian::Request& request) {
  const std::optional<Meaning> meaning = meaning_of(request);
  if (!meaning) return kNotAllowed;
  if ((meaning->access == Access::kRead && opening().access == ZSYS_VAL_OPENACC_WRITEONLY) ||
      (meaning->access == Access::kWrite && opening().access == ZSYS_VAL_OPENACC_READONLY)) {
    return kAccessViolation;
  }
  return request.write_count > guardian::kMaxCount ? kBadCount : reattach();
}

bool DiskFile::carries_transaction(const guardian::Request& /*request*/) const {
  return attributes().has(kAudited);
}

void DiskFile::begin(Operation& operation) {
  const Meaning meaning = meaning_of(operation).value_or(Meaning{});
  may_hold_locks_ |= meaning.locks && !attributes().has(kAudited);
  request_.verb = meaning.verb;
  request_.open = opened_.number;
  request_.transaction = operation.transaction ? operation.transaction->id : 0;
  request_.read_count = operation.read_count;
  request_.data = std::string_view(operation.source, operation.write_count);
  unanswered_.reserve(unanswered_.size() + 1);  // While it is safe to throw.
  operation.id = opened_.session->send(request_, [this, &operation](Error error, DiskReply& reply) {
    on_reply(operation, error, reply);
  });
  if (!operation.done) unanswered_.push_back(&operation);
  if (!operation.is_waited) opened_.session->watch();
}

void DiskFile::wait_alone(Operation& operation) {
  opened_.session->prepare_to_wait(operation.done);
}

void DiskFile::on_reply(Operation& operation, Error error, DiskReply& reply) {
  std::erase(unanswered_, &operation);
  specifier_in_error_ = reply.specifier;
  if (reply.moves) {
    request_.cursor.key.swap(reply.key);
    request_.cursor.primary.swap(reply.primary);
    request_.cursor.advances = true;
  }
  if (operation.action == Action::kUnlockFile && error == kOk) may_hold_locks_ = false;
  if (operation.read_count == 0) return settle(operation, error, reply.count);
  if (!process_.events.parks_threads() && operation.is_waited) {
    return settle(operation, error, reply.data.copy(operation.buffer, operation.read_count));
  }
  // The buffer may be away with its thread.
  const bool is_kept =
      guardian::guarded(false, [&] { return operation.input = guardian::Bytes(reply.data), true; });
  settle(operation, is_kept ? error : kNoResources, operation.input.size());
}

void DiskFile::abandon(Operation& operation) {
  if (std::erase(unanswered_, &operation) != 0) opened_.session->abandon(operation.id, true);
}

// ---- Positioning ----

Error DiskFile::position(std::int64_t record) {
  const Structure structure = attributes().structure;
  if (!operations().empty()) return kOperationsPending;
  if (structure == Structure::kKeySequenced) return kNotAllowed;
  if (record < -2) return kBadPosition;
  if (structure == Structure::kUnstructured && !attributes().has(kOddUnstructured) && record > 0 &&
      record < INT64_MAX) {
    record += record % 2;
  }
  request_.cursor = {.append = record == -1   ? Append::kAtEnd
                               : record == -2 ? Append::kAnywhere
                                              : Append::kNo,
                     .key = number_key(record),
                     .primary = number_key(record)};
  return kOk;
}

Error DiskFile::position(const KeyPosition& wanted) {
  const Attributes& file = attributes();
  if (!operations().empty()) return kOperationsPending;
  if (file.structure == Structure::kUnstructured) return kNotAllowed;
  if (wanted.mode < 0 || wanted.mode > static_cast<int>(Subset::kExact)) return kBadValue;
  const AlternateKey* alternate = file.alternate_key(wanted.specifier);
  if (wanted.specifier != 0 &&
      (alternate == nullptr || opened_.working_keys[alternate - file.alternate_keys.data()] == 0)) {
    return kBadKey;
  }
  // The value is a field, a primary key, or the one and then the other.
  const bool is_numbered = file.structure != Structure::kKeySequenced;
  const int field = alternate != nullptr ? alternate->length : 0;
  const int primary = is_numbered ? wanted.number_bytes : file.key_length;
  const int defined = alternate != nullptr ? field : primary;
  const int length = wanted.length.value_or(defined);
  const bool has_number = is_numbered && length > field;
  if (length < 0 || length > field + primary || (has_number && length != field + primary) ||
      wanted.compare_length < 0 || wanted.compare_length > length ||
      (alternate != nullptr && alternate->is(AlternateKey::kInsertionOrder) && length > field)) {
    return kBadCount;
  }
  if (wanted.key == nullptr && length > 0) return kOutOfBounds;
  const std::string_view value(wanted.key, length);
  int compared = wanted.compare_length != 0 ? wanted.compare_length : std::min(length, defined);
  const bool is_reverse = (wanted.options & KeyPosition::kReverse) != 0;
  Cursor cursor{
      .specifier = wanted.specifier,
      .subset = static_cast<Subset>(wanted.mode),
      .is_reverse = is_reverse,
      .is_last = is_reverse && (wanted.options & KeyPosition::kLast) != 0,
      .skips = (wanted.options & KeyPosition::kSkip) != 0 && (alternate != nullptr || !is_numbered),
      .key = std::string(value)};
  if (has_number) {
    const std::string number =
        number_key(key_number(big_endian(value.substr(field), wanted.is_big_endian)));
    cursor.key.resize(field);
    cursor.key +=
        alternate != nullptr ? number.substr(number.size() - file.primary_key_length()) : number;
    if (compared > field) compared = static_cast<int>(cursor.key.size());
  } else if (is_numbered && alternate == nullptr && !cursor.is_last) {
    cursor.key = number_key(0);
  }
  cursor.compared = cursor.key.substr(0, compared);
  request_.cursor = std::move(cursor);
  return kOk;
}

std::int64_t DiskFile::current_record() const {
  const Cursor& at = cursor();
  if (at.advances || attributes().structure == Structure::kUnstructured) {
    return key_number(at.primary);
  }
  return at.specifier == 0 ? key_number(at.key) : 0;
}

std::int64_t DiskFile::next_record() const {
  const Cursor& at = cursor();
  if (at.append != Append::kNo) return at.append == Append::kAtEnd ? -1 : -2;
  if (attributes().structure == Structure::kUnstructured) return key_number(at.key);
  return current_record() + (!at.advances ? 0 : at.is_reverse ? -1 : 1);
}

// ---- The rest ----

guardian::Status DiskFile::set_mode(guardian::Mode& mode) {
  // These tune NonStop's buffers, caches and checks, and change nothing that a program reads.
  constexpr short kTuning[] = {3, 57, 90, 91, 92, 93, 94, 95, 99, 141, 152, 153};
  if (std::ranges::count(kTuning, mode.function) != 0) return kOk;
  if (mode.function != 4) return File::set_mode(mode);
  const short lock_mode = mode.param1.value_or(request_.lock_mode);
  if (lock_mode < 0 || lock_mode > 7 || (lock_mode & (kReadsThrough | kWarns)) == kWarns) {
    return kBadValue;
  }
  mode.last[0] = std::exchange(request_.lock_mode, static_cast<std::uint8_t>(lock_mode));
  return kOk;
}

Error DiskFile::call(Verb verb, std::string data, DiskReply& reply) {
  if (const Error error = reattach()) return error;
  const std::shared_ptr<Session> session = opened_.session;
  return session->call({.verb = verb, .open = opened_.number, .data = std::move(data)}, reply);
}

Error DiskFile::rename(std::string_view new_name) {
  std::string full;
  if (!operations().empty()) return kOperationsPending;
  if (const Error error = full_name(new_name, full)) return error;
  if (is_temporary(full)) return kBadName;
  if (linux_file(full)) return kExists;
  DiskReply reply;
  if (const Error error = call(Verb::kRename, full, reply)) return error;
  set_name(with_node(opened_.description.name = full));
  return kOk;
}

Error DiskFile::describe(Description& description) {
  DiskReply reply;
  if (const Error error = call(Verb::kDescribeOpen, {}, reply)) return error;
  return decode(reply.data, description) ? kOk : kOtherVersion;
}

guardian::DiskDetails DiskFile::details() {
  Description now;
  describe(now);
  const Attributes& file = attributes();
  const bool has_pointers = file.structure != Structure::kKeySequenced;
  return {now.eof,
          file.capacity(),
          has_pointers ? current_record() : 0,
          has_pointers ? next_record() : 0,
          file.primary_extent,
          file.secondary_extent,
          file.max_extents,
          static_cast<short>(type().structure | (file.has(kAudited) ? kAuditedType : 0))};
}

}  // namespace enscribe
