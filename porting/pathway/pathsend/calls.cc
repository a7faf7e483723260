// The SERVERCLASS_ calls: their arguments and results.

#include <pathsend.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/data_segment.h"
#include "porting/pathway/pathsend/requester.h"

namespace pathway {

namespace {

using namespace guardian;

constexpr SendInfo kMissing = {FEScMissingParameter, kMissingParameter};
constexpr SendInfo kBadAddress = {FEScParameterBoundsError, kOutOfBounds};
constexpr SendInfo kNoMemory = {FEScPFSUseError, kNoResources};

struct Name {
  Guardian_Address text;
  Guardian_Value length;
};

// The parameters that every send ends with.
struct Transfer {
  Form form;
  Guardian_Address buffer;
  Guardian_Address reply_buffer;
  Guardian_Value request_length;
  Guardian_Value max_reply_length;
  Guardian_Address reply_length;
  Guardian_Value timeout;
  Guardian_Value flags;
  Guardian_Address op_number;
  Guardian_Value tag;
};

// Without its trailing blanks, and empty if its length is bad.
std::string_view trimmed(const Name& name) {
  if (!within(name.length, 1, kMaxClassName)) return {};
  const std::string_view text(static_cast<const char*>(name.text.address), name.length.value);
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

SendInfo read_names(const Name& monitor, const Name& server_class, Send& send) {
  for (const Name& name : {monitor, server_class}) {
    if (!given(name.text) || !given(name.length)) return kMissing;
    if (name.text.address == nullptr) return kBadAddress;
  }
  const std::optional<ProcessName> process = parse_process_name(trimmed(monitor));
  if (!process || process->name.empty() || process->sequence || !process->qualifier.empty()) {
    return {FEScInvalidPathmonName, kNotAllowed};
  }
  if (!is_class_name(trimmed(server_class))) return {FEScInvalidServerClassName, kNotAllowed};
  send.monitor = process->name;
  ascii::upshifted(trimmed(server_class)).copy(send.envelope.class_name, kMaxClassName);
  return {};
}

SendInfo read_transfer(const Transfer& call, Send& send) {
  constexpr int kNowait = 1;
  constexpr int kAnyTransaction = 2;
  if (!given(call.buffer) || !given(call.request_length) || !given(call.max_reply_length)) {
    return kMissing;
  }
  const int allowed = kNowait | (send.envelope.verb == Verb::kBeginDialog ? kAnyTransaction : 0);
  if ((call.flags.value & ~allowed) != 0) return {FEScInvalidFlagsValue, kNotAllowed};
  const long long most = call.form == Form::kX ? INT16_MAX : kMaxLargeCount;
  if (!within(call.request_length, 0, most) || !within(call.max_reply_length, 0, most)) {
    return {FEScInvalidBufferLength, kBadCount};
  }
  const long long timeout = value_or(call.timeout, -1);
  if (timeout == 0 || timeout < -1 || timeout > INT32_MAX) {
    return {FEScInvalidTimeoutValue, kNotAllowed};
  }
  const auto to_write = static_cast<std::uint32_t>(call.request_length.value);
  const auto to_read = static_cast<std::uint32_t>(call.max_reply_length.value);
  const Guardian_Address reply =
      call.reply_buffer.address != nullptr ? call.reply_buffer : call.buffer;
  send.is_nowait = (call.flags.value & kNowait) != 0;
  if (check_buffer(call.buffer, to_write) != kOk || check_buffer(reply, to_read) != kOk ||
      (send.is_nowait && is_swapped(reply.address, to_read))) {
    return kBadAddress;
  }
  send.envelope.takes_any_transaction = call.flags.value & kAnyTransaction;
  if (timeout > 0) send.deadline = time_after(timeout * 10'000);
  send.request = {.action = Action::kOwn,
                  .is_xl = std::max(to_write, to_read) > INT16_MAX,
                  .is_big_endian = is_big_endian(call.buffer),
                  .source = static_cast<const char*>(call.buffer.address),
                  .buffer = static_cast<char*>(reply.address),
                  .write_count = to_write,
                  .read_count = to_read,
                  .tag = tag_of(call.tag, call.form)};
  return {};
}

// `address` fills in where the send goes, or says why it cannot.
template <class Address>
short send(const char* name, const Transfer& call, Send& send, Address address) {
  Process& process = enter(name);
  const Sent sent = guarded(Sent{kNoMemory}, [&] {
    SendInfo refusal = address();
    if (refusal.error == 0) refusal = read_transfer(call, send);
    return refusal.error != 0 ? Sent{refusal} : Requester::of(process).send(send);
  });
  process.callers.note_send(sent.failure, sent.op_number >= 0);
  Result(call.reply_length, call.form == Form::kX ? 2 : 4).set(sent.completion.count);
  set_word(call.op_number, sent.op_number);
  return sent.failure.error != 0 ? kSendFailed : sent.completion.status.error;
}

short send_to_class(const char* name, const Name& monitor, const Name& server_class,
                    const Transfer& call) {
  Send one;
  return send(name, call, one, [&] { return read_names(monitor, server_class, one); });
}

short begin_dialog(const char* name, Guardian_Address id, const Name& monitor,
                   const Name& server_class, const Transfer& call) {
  Send first{.envelope = {.verb = Verb::kBeginDialog}};
  const short result = send(name, call, first, [&] {
    if (id.address == nullptr) return given(id) ? kBadAddress : kMissing;
    return read_names(monitor, server_class, first);
  });
  Result(id, 4).set(first.envelope.dialog != 0 ? first.envelope.dialog : -1);
  return result;
}

std::int32_t dialog_number(Guardian_Value id) {
  return within(id, 1, INT32_MAX) ? static_cast<std::int32_t>(id.value) : 0;
}

short send_in_dialog(const char* name, Guardian_Value id, const Transfer& call) {
  Send later{.envelope = {.verb = Verb::kSendInDialog, .dialog = dialog_number(id)}};
  return send(name, call, later, [&] { return given(id) ? SendInfo{} : kMissing; });
}

short close_dialog(const char* name, Guardian_Value id, bool aborts) {
  Process& process = enter(name);
  const SendInfo outcome = guarded(kNoMemory, [&] {
    return given(id) ? Requester::of(process).close_dialog(dialog_number(id), aborts) : kMissing;
  });
  process.callers.note_send(outcome);
  return outcome.error != 0 ? kSendFailed : kOk;
}

}  // namespace

}  // namespace pathway

using namespace guardian;
using namespace pathway;

short Guardian_SERVERCLASS_SEND_(Guardian_Address pathmon, Guardian_Value pathmon_length,
                                 Guardian_Address class_name, Guardian_Value class_length,
                                 Guardian_Address buffer, Guardian_Value request_length,
                                 Guardian_Value max_reply_length, Guardian_Address reply_length,
                                 Guardian_Value timeout, Guardian_Value flags,
                                 Guardian_Address op_number, Guardian_Value tag) {
  return send_to_class("SERVERCLASS_SEND_", {pathmon, pathmon_length}, {class_name, class_length},
                       {Form::kX, buffer, buffer, request_length, max_reply_length, reply_length,
                        timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_SENDL_(Guardian_Address pathmon, Guardian_Value pathmon_length,
                                  Guardian_Address class_name, Guardian_Value class_length,
                                  Guardian_Address buffer, Guardian_Address reply_buffer,
                                  Guardian_Value request_length, Guardian_Value max_reply_length,
                                  Guardian_Address reply_length, Guardian_Value timeout,
                                  Guardian_Value flags, Guardian_Address op_number,
                                  Guardian_Value tag) {
  return send_to_class("SERVERCLASS_SENDL_", {pathmon, pathmon_length}, {class_name, class_length},
                       {Form::kXl, buffer, reply_buffer, request_length, max_reply_length,
                        reply_length, timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_SEND_INFO_(Guardian_Address pathsend_error,
                                      Guardian_Address file_error) {
  Process& process = enter("SERVERCLASS_SEND_INFO_");
  for (const Guardian_Address result : {pathsend_error, file_error}) {
    if (const Error error = check_buffer(result, sizeof(short))) return error;
  }
  const SendInfo info = process.callers.send_info().value_or(SendInfo{FEScNoSendEverCalled});
  set_word(pathsend_error, info.error);
  set_word(file_error, info.file_error);
  return kOk;
}

short Guardian_SERVERCLASS_DIALOG_BEGIN_(
    Guardian_Address dialog_id, Guardian_Address pathmon, Guardian_Value pathmon_length,
    Guardian_Address class_name, Guardian_Value class_length, Guardian_Address buffer,
    Guardian_Value request_length, Guardian_Value max_reply_length, Guardian_Address reply_length,
    Guardian_Value timeout, Guardian_Value flags, Guardian_Address op_number, Guardian_Value tag) {
  return begin_dialog("SERVERCLASS_DIALOG_BEGIN_", dialog_id, {pathmon, pathmon_length},
                      {class_name, class_length},
                      {Form::kX, buffer, buffer, request_length, max_reply_length, reply_length,
                       timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_DIALOG_BEGINL_(
    Guardian_Address dialog_id, Guardian_Address pathmon, Guardian_Value pathmon_length,
    Guardian_Address class_name, Guardian_Value class_length, Guardian_Address buffer,
    Guardian_Address reply_buffer, Guardian_Value request_length, Guardian_Value max_reply_length,
    Guardian_Address reply_length, Guardian_Value timeout, Guardian_Value flags,
    Guardian_Address op_number, Guardian_Value tag) {
  return begin_dialog("SERVERCLASS_DIALOG_BEGINL_", dialog_id, {pathmon, pathmon_length},
                      {class_name, class_length},
                      {Form::kXl, buffer, reply_buffer, request_length, max_reply_length,
                       reply_length, timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_DIALOG_SEND_(Guardian_Value dialog_id, Guardian_Address buffer,
                                        Guardian_Value request_length,
                                        Guardian_Value max_reply_length,
                                        Guardian_Address reply_length, Guardian_Value timeout,
                                        Guardian_Value flags, Guardian_Address op_number,
                                        Guardian_Value tag) {
  return send_in_dialog("SERVERCLASS_DIALOG_SEND_", dialog_id,
                        {Form::kX, buffer, buffer, request_length, max_reply_length, reply_length,
                         timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_DIALOG_SENDL_(
    Guardian_Value dialog_id, Guardian_Address buffer, Guardian_Address reply_buffer,
    Guardian_Value request_length, Guardian_Value max_reply_length, Guardian_Address reply_length,
    Guardian_Value timeout, Guardian_Value flags, Guardian_Address op_number, Guardian_Value tag) {
  return send_in_dialog("SERVERCLASS_DIALOG_SENDL_", dialog_id,
                        {Form::kXl, buffer, reply_buffer, request_length, max_reply_length,
                         reply_length, timeout, flags, op_number, tag});
}

short Guardian_SERVERCLASS_DIALOG_END_(Guardian_Value dialog_id) {
  return close_dialog("SERVERCLASS_DIALOG_END_", dialog_id, false);
}

short Guardian_SERVERCLASS_DIALOG_ABORT_(Guardian_Value dialog_id) {
  return close_dialog("SERVERCLASS_DIALOG_ABORT_", dialog_id, true);
}
