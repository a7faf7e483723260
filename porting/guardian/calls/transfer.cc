// Reading, writing and replying.

#include "porting/guardian/calls/transfer.h"

#include <algorithm>
#include <functional>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

constexpr Guardian_Value kNoBytes = {0, sizeof(short)};

std::optional<std::uint32_t> count_of(Guardian_Value count, Form form, std::uint32_t most) {
  // A count above 32,767 is negative in a program's `short`.
  if (form == Form::kX && within(count, INT16_MIN, -1)) count.value += 0x10000;
  if (!within(count, 0, form == Form::kX ? kMaxCount : most)) return std::nullopt;
  return count.value;
}

Result count_result(Guardian_Address variable, Form form) {
  return {variable, form == Form::kX ? 2 : 4};
}

bool overlap_in_part(const Request& request) {
  return request.source != request.buffer &&
         std::less()(request.source,
                     static_cast<const char*>(request.buffer) + request.read_count) &&
         std::less()(static_cast<const char*>(request.buffer),
                     request.source + request.write_count);
}

Status transfer(const Call& call, Guardian_Value filenum, Buffer out, Buffer in,
                Guardian_Address count, Guardian_Value tag) {
  const auto describe = [&](File& /*file*/, Request& request) {
    if (!given(out.start) || !given(out.count) || !given(in.start) || !given(in.count)) {
      return kMissingParameter;
    }
    const std::uint32_t most = call.action == Action::kWriteRead ? kMaxCount : kMaxLargeCount;
    const std::optional<std::uint32_t> to_write = count_of(out.count, call.form, most);
    const std::optional<std::uint32_t> to_read = count_of(in.count, call.form, most);
    if (!to_write || !to_read) return kBadCount;
    if (const Error error = check_buffer(out.start, *to_write)) return error;
    if (const Error error = check_buffer(in.start, *to_read)) return error;
    request = {.action = call.action,
               .is_xl = call.tag_form == Form::kXl,
               .is_big_endian = is_big_endian(in.start),
               .source = static_cast<const char*>(out.start.address),
               .buffer = static_cast<char*>(in.start.address),
               .write_count = *to_write,
               .read_count = *to_read,
               .tag = tag_of(tag, call.tag_form)};
    return overlap_in_part(request) ? kBadValue : kOk;
  };
  return with_request(enter(call.name), filenum, count_result(count, call.form), describe);
}

Status reply(const char* call, Form form, Buffer out, Guardian_Address count_written,
             Guardian_Value message_tag, Guardian_Value error_return) {
  constexpr Guardian_Value kReceive = {0, sizeof(short)};
  return with_file(enter(call), kReceive, [&](File& file) -> Status {
    const std::optional<std::uint32_t> size = count_of(out.count, form, kMaxLargeCount);
    if (!size) return kBadCount;
    if (const Error error = check_buffer(out.start, *size)) return error;
    if (!is_word(error_return)) return kBadValue;
    const Completion completion = static_cast<ReceiveFile&>(file).reply(
        given(message_tag) ? std::optional(message_tag.value) : std::nullopt,
        {static_cast<const char*>(out.start.address), *size}, is_big_endian(out.start),
        static_cast<short>(error_return.value));
    count_result(count_written, form).set(completion.count);
    return completion.status;
  });
}

Status control(const char* call, Form form, Guardian_Value filenum, Guardian_Value operation,
               Guardian_Value param, Guardian_Value tag) {
  return with_request(enter(call), filenum, {{}, 2}, [&](File& /*file*/, Request& request) {
    if (!given(operation)) return kMissingParameter;
    request = {.action = Action::kControl,
               .is_xl = form == Form::kXl,
               .function = static_cast<short>(operation.value),
               .parameter = static_cast<short>(param.value),
               .tag = tag_of(tag, form)};
    return is_word(operation) && is_word(param) ? kOk : kBadValue;
  });
}

}  // namespace

Status read(const Call& call, Guardian_Value filenum, Buffer in, Guardian_Address count,
            Guardian_Value tag) {
  return transfer(call, filenum, {in.start, kNoBytes}, in, count, tag);
}

Status write(const Call& call, Guardian_Value filenum, Buffer out, Guardian_Address count,
             Guardian_Value tag) {
  return transfer(call, filenum, out, {out.start, kNoBytes}, count, tag);
}

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_READUPDATEX(Guardian_Value filenum, Guardian_Address buffer,
                                Guardian_Value count, Guardian_Address done, Guardian_Value tag) {
  return read({"READUPDATEX", Action::kReadUpdate}, filenum, {buffer, count}, done, tag)
      .condition_code();
}

short Guardian_READUPDATEXL(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                            Guardian_Address done, Guardian_Value tag) {
  return read({"READUPDATEXL", Action::kReadUpdate, Form::kXl}, filenum, {buffer, count}, done, tag)
      .error;
}

short Guardian_FILE_READUPDATE64_(Guardian_Value filenum, Guardian_Address buffer,
                                  Guardian_Value count, Guardian_Address done, Guardian_Value tag) {
  return read({"FILE_READUPDATE64_", Action::kReadUpdate, Form::kXl}, filenum, {buffer, count},
              done, tag)
      .error;
}

_cc_status Guardian_READX(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                          Guardian_Address done, Guardian_Value tag) {
  return read({"READX", Action::kRead}, filenum, {buffer, count}, done, tag).condition_code();
}

short Guardian_FILE_READ64_(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                            Guardian_Address done, Guardian_Value tag) {
  return read({"FILE_READ64_", Action::kRead, Form::kXl}, filenum, {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_WRITEX(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                           Guardian_Address done, Guardian_Value tag) {
  return write({"WRITEX", Action::kWrite}, filenum, {buffer, count}, done, tag).condition_code();
}

short Guardian_FILE_WRITE64_(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                             Guardian_Address done, Guardian_Value tag) {
  return write({"FILE_WRITE64_", Action::kWrite, Form::kXl}, filenum, {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_WRITEREADX(Guardian_Value filenum, Guardian_Address buffer,
                               Guardian_Value write_count, Guardian_Value read_count,
                               Guardian_Address count_read, Guardian_Value tag) {
  return transfer({"WRITEREADX", Action::kWriteRead}, filenum, {buffer, write_count},
                  {buffer, read_count}, count_read, tag)
      .condition_code();
}

short Guardian_FILE_WRITEREAD64_(Guardian_Value filenum, Guardian_Address write_buffer,
                                 Guardian_Address read_buffer, Guardian_Value write_count,
                                 Guardian_Value read_count, Guardian_Address count_read,
                                 Guardian_Value tag) {
  return transfer({"FILE_WRITEREAD64_", Action::kWriteRead, Form::kXl}, filenum,
                  {write_buffer, write_count}, {read_buffer, read_count}, count_read, tag)
      .error;
}

short Guardian_FILE_WRITEREAD_(Guardian_Value filenum, Guardian_Address write_buffer,
                               Guardian_Address read_buffer, Guardian_Value write_count,
                               Guardian_Value read_count, Guardian_Address count_read,
                               Guardian_Value tag) {
  return transfer({"FILE_WRITEREAD_", Action::kWriteRead, Form::kXl, Form::kX}, filenum,
                  {write_buffer, write_count}, {read_buffer, read_count}, count_read, tag)
      .error;
}

_cc_status Guardian_REPLYX(Guardian_Address buffer, Guardian_Value count, Guardian_Address done,
                           Guardian_Value message_tag, Guardian_Value error_return) {
  return reply("REPLYX", Form::kX, {buffer, count}, done, message_tag, error_return)
      .condition_code();
}

short Guardian_REPLYXL(Guardian_Address buffer, Guardian_Value count, Guardian_Address done,
                       Guardian_Value message_tag, Guardian_Value error_return) {
  return reply("REPLYXL", Form::kXl, {buffer, count}, done, message_tag, error_return).error;
}

_cc_status Guardian_CONTROL(Guardian_Value filenum, Guardian_Value operation, Guardian_Value param,
                            Guardian_Value tag) {
  return control("CONTROL", Form::kX, filenum, operation, param, tag).condition_code();
}

short Guardian_FILE_CONTROL64_(Guardian_Value filenum, Guardian_Value operation,
                               Guardian_Value param, Guardian_Value tag) {
  return control("FILE_CONTROL64_", Form::kXl, filenum, operation, param, tag).error;
}

// These differ from their namesakes only in how TAL declares them.
decltype(Guardian_READUPDATEX) Guardian_READUPDATE [[gnu::alias("Guardian_READUPDATEX")]];
decltype(Guardian_READX) Guardian_READ [[gnu::alias("Guardian_READX")]];
decltype(Guardian_WRITEX) Guardian_WRITE [[gnu::alias("Guardian_WRITEX")]];
decltype(Guardian_WRITEREADX) Guardian_WRITEREAD [[gnu::alias("Guardian_WRITEREADX")]];
decltype(Guardian_REPLYX) Guardian_REPLY [[gnu::alias("Guardian_REPLYX")]];
decltype(Guardian_REPLYXL) Guardian_FILE_REPLY64_ [[gnu::alias("Guardian_REPLYXL")]];
