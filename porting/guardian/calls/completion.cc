// Completing and cancelling nowait operations.

#include <threadimp.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"

namespace guardian {

namespace {

// One call of the AWAITIO family.
struct Await {
  Process& process;
  bool with_xl;
  Result filenum;
  Result address;
  Result count;
  Result tag;
  bool wants_word_address = false;  // In old TAL's data segment, which is aligned to its size.

  Status any_file(Time deadline) const;
  Status one_file(File& file, Time deadline) const;
  Status complete(File& file) const;
  bool describe(const Operation& operation) const;
};

// False, with nothing written, if the caller's variables are too narrow for the operation.
bool Await::describe(const Operation& operation) const {
  auto buffer = reinterpret_cast<std::intptr_t>(operation.buffer);
  if (wants_word_address) buffer = static_cast<short>(buffer >> 1);
  if (!address.holds(buffer) || !tag.holds_signed_or_not(operation.tag)) return false;
  address.set(buffer);
  tag.set(operation.tag);
  return true;
}

Status Await::complete(File& file) const {
  const auto operation = file.completable();
  if (!describe(*operation)) return kOutOfBounds;
  const Completion completion = file.complete(operation);
  count.set(completion.count);
  return completion.status;
}

Status Await::any_file(Time deadline) const {
  FileTable& files = process.files;
  if (!files.any_outstanding(with_xl)) return process.callers.note(kNothingOutstanding);
  File* file = nullptr;
  const Error error = process.events.wait_afresh(&files.waiters(), deadline, [&] {
    file = files.next_ready(with_xl);
    return file != nullptr || !files.any_outstanding(with_xl);
  });
  if (error != kOk) return process.callers.note(error);
  if (file == nullptr) return process.callers.note(kNothingOutstanding);
  filenum.set(file->number());
  const Status status = complete(*file);
  process.callers.note(*file, status.error);
  return status;
}

Status Await::one_file(File& file, Time deadline) const {
  if (!file.is_nowait()) return kWaitedFile;
  std::list<Operation>& operations = file.operations();
  const auto is_hopeless = [&] {
    const auto oldest = file.oldest();
    return oldest == operations.end() || (oldest->is_xl && !with_xl);
  };
  const Error error = process.events.wait_afresh(&file.waiters(), deadline, [&] {
    return is_hopeless() || file.completable() != operations.end();
  });
  if (file.is_closed()) return kNotOpen;
  if (is_hopeless()) return file.oldest() == operations.end() ? kNothingOutstanding : kNotAllowed;
  if (error == kOk) return file.completable()->is_xl && !with_xl ? kNotAllowed : complete(file);
  if (error == kTimedOut && deadline != 0) {
    if (!describe(*file.oldest())) return kOutOfBounds;
    file.cancel(file.oldest());
  }
  return error;
}

// Ready threads get their turn even if the master never has to wait, and before it is told that
// nothing is outstanding.
void run_ready_threads(Process& process) {
  if (!process.events.parks_threads() || Thread_Current() != nullptr) return;
  threadimp::sched::yield();
  if (!process.files.any_outstanding(true)) Thread_Dispatch();
}

Status await(const Await& call, Guardian_Address filenum, Guardian_Value timelimit,
             Guardian_Address segment_id) {
  Process& process = call.process;
  if (const Error error = check_buffer(filenum, sizeof(short))) return process.callers.note(error);
  const long long limit = value_or(timelimit, -1);
  const bool is_valid = limit >= -1 && limit <= INT32_MAX;
  const Time deadline = limit == 0              ? 0
                        : limit > 0 && is_valid ? time_after(limit * 10'000)
                                                : kNever;
  call.count.set(0);
  set_word(segment_id, -1);
  const Guardian_Value number = {call.filenum.get(), sizeof(short)};
  run_ready_threads(process);
  if (number.value == -1)
    return is_valid ? call.any_file(deadline) : process.callers.note(kBadValue);
  return with_file(process, number, [&](File& file) {
    return is_valid ? call.one_file(file, deadline) : kBadValue;
  });
}

Status cancel(const char* call, Guardian_Value filenum, std::int64_t tag) {
  return with_file(enter(call), filenum, [&](File& file) {
    if (!file.is_nowait()) return kWaitedFile;
    std::list<Operation>& operations = file.operations();
    auto operation = tag != 0 ? operations.begin() : file.oldest();
    while (operation != operations.end() && tag != 0 && operation->tag != tag) ++operation;
    if (operation == operations.end()) return kNothingOutstanding;
    file.cancel(operation);
    return kOk;
  });
}

}  // namespace

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_AWAITIOX(Guardian_Address filenum, Guardian_Address buffer_addr,
                             Guardian_Address count, Guardian_Address tag, Guardian_Value timelimit,
                             Guardian_Address segment_id) {
  const Await call{enter("AWAITIOX"), false, {filenum, 2}, {buffer_addr, 4}, {count, 2}, {tag, 4}};
  return await(call, filenum, timelimit, segment_id).condition_code();
}

_cc_status Guardian_AWAITIO(Guardian_Address filenum, Guardian_Address buffer_addr,
                            Guardian_Address count, Guardian_Address tag,
                            Guardian_Value timelimit) {
  const Await call{enter("AWAITIO"), false,    {filenum, 2},          {buffer_addr, 4},
                   {count, 2},       {tag, 4}, buffer_addr.size == -2};
  return await(call, filenum, timelimit, {}).condition_code();
}

short Guardian_AWAITIOXL(Guardian_Address filenum, Guardian_Address buffer_addr,
                         Guardian_Address count, Guardian_Address tag, Guardian_Value timelimit,
                         Guardian_Address segment_id) {
  const Await call{enter("AWAITIOXL"), true, {filenum, 2}, {buffer_addr, 4}, {count, 4}, {tag, 8}};
  return await(call, filenum, timelimit, segment_id).error;
}

short Guardian_FILE_AWAITIO64_(Guardian_Address filenum, Guardian_Address buffer_addr,
                               Guardian_Address count, Guardian_Address tag,
                               Guardian_Value timelimit, Guardian_Address segment_id) {
  const Await call{enter("FILE_AWAITIO64_"), true,       {filenum, 2},
                   {buffer_addr, 8},         {count, 4}, {tag, 8}};
  return await(call, filenum, timelimit, segment_id).error;
}

_cc_status Guardian_CANCEL(Guardian_Value filenum) {
  return cancel("CANCEL", filenum, 0).condition_code();
}

_cc_status Guardian_CANCELREQ(Guardian_Value filenum, Guardian_Value tag) {
  return cancel("CANCELREQ", filenum, tag_of(tag, Form::kX)).condition_code();
}

short Guardian_CANCELREQL(Guardian_Value filenum, Guardian_Value tag) {
  return cancel("CANCELREQL", filenum, tag_of(tag, Form::kXl)).error;
}
