// Reading, writing and replying.

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

constexpr Guardian_Value kNoBytes = {0, sizeof(short)};

std::optional<std::uint32_t> count_of(Guardian_Value count, Form form) {
  constexpr std::uint32_t kMaxXlCount = 2097152;
  // A count above 32,767 is negative in a program's `short`.
  if (form == Form::kX && within(count, INT16_MIN, -1)) count.value += 0x10000;
  if (!within(count, 0, form == Form::kX ? kMaxCount : kMaxXlCount)) return std::nullopt;
  return count.value;
}

void set_count(Guardian_Address variable, Form form, std::uint32_t count) {
  Result(variable, form == Form::kX ? 2 : 4).set(count);
}

// What a call means on each kind of file. It is not allowed where it has no meaning.
struct Call {
  const char* name;
  std::optional<Kind> on_receive;
  std::optional<Kind> on_process;
  Form form = Form::kX;
};

Status transfer(const Call& call, Guardian_Value filenum, Guardian_Address buffer,
                Guardian_Value write_count, Guardian_Value read_count, Guardian_Address count,
                Guardian_Value tag) {
  return with_file(enter(call.name), filenum, [&](File& file) -> Status {
    if (!given(buffer) || !given(write_count) || !given(read_count)) return kMissingParameter;
    const std::optional<Kind> kind = file.number() == 0 ? call.on_receive : call.on_process;
    if (!kind) return kNotAllowed;
    const std::optional<std::uint32_t> to_write = count_of(write_count, call.form);
    const std::optional<std::uint32_t> to_read = count_of(read_count, call.form);
    if (!to_write || !to_read) return kBadCount;
    const std::uint32_t size = *to_write > *to_read ? *to_write : *to_read;
    if (const Error error = check_buffer(buffer, size)) return error;
    const Operation operation{.kind = *kind,
                              .buffer = static_cast<char*>(buffer.address),
                              .write_count = *to_write,
                              .read_count = *to_read,
                              .tag = tag_of(tag, call.form),
                              .is_xl = call.form == Form::kXl};
    if (file.is_nowait()) {
      if (threadimp::sched::in_swapped_frames(buffer.address)) return kOutOfBounds;
      return file.start(operation);
    }
    const Completion completion = file.perform(operation);
    set_count(count, call.form, completion.count);
    return completion.status;
  });
}

Status reply(const char* call, Form form, Guardian_Address buffer, Guardian_Value write_count,
             Guardian_Address count_written, Guardian_Value message_tag,
             Guardian_Value error_return) {
  constexpr Guardian_Value kReceive = {0, sizeof(short)};
  return with_file(enter(call), kReceive, [&](File& file) -> Status {
    const std::optional<std::uint32_t> size = count_of(write_count, form);
    if (!size) return kBadCount;
    if (const Error error = check_buffer(buffer, *size)) return error;
    if (!is_word(error_return)) return kBadValue;
    const Completion completion = static_cast<ReceiveFile&>(file).reply(
        given(message_tag) ? std::optional(message_tag.value) : std::nullopt,
        {static_cast<const char*>(buffer.address), *size}, static_cast<short>(error_return.value));
    set_count(count_written, form, completion.count);
    return completion.status;
  });
}

}  // namespace

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_READUPDATEX(Guardian_Value filenum, Guardian_Address buffer,
                                Guardian_Value read_count, Guardian_Address count_read,
                                Guardian_Value tag) {
  static constexpr Call kCall{"READUPDATEX", Kind::kWriteRead, std::nullopt};
  return transfer(kCall, filenum, buffer, kNoBytes, read_count, count_read, tag).condition_code();
}

short Guardian_READUPDATEXL(Guardian_Value filenum, Guardian_Address buffer,
                            Guardian_Value read_count, Guardian_Address count_read,
                            Guardian_Value tag) {
  static constexpr Call kCall{"READUPDATEXL", Kind::kWriteRead, std::nullopt, Form::kXl};
  return transfer(kCall, filenum, buffer, kNoBytes, read_count, count_read, tag).error;
}

_cc_status Guardian_READX(Guardian_Value filenum, Guardian_Address buffer,
                          Guardian_Value read_count, Guardian_Address count_read,
                          Guardian_Value tag) {
  static constexpr Call kCall{"READX", Kind::kRead, Kind::kRead};
  return transfer(kCall, filenum, buffer, kNoBytes, read_count, count_read, tag).condition_code();
}

_cc_status Guardian_WRITEX(Guardian_Value filenum, Guardian_Address buffer,
                           Guardian_Value write_count, Guardian_Address count_written,
                           Guardian_Value tag) {
  static constexpr Call kCall{"WRITEX", std::nullopt, Kind::kWrite};
  return transfer(kCall, filenum, buffer, write_count, kNoBytes, count_written, tag)
      .condition_code();
}

_cc_status Guardian_WRITEREADX(Guardian_Value filenum, Guardian_Address buffer,
                               Guardian_Value write_count, Guardian_Value read_count,
                               Guardian_Address count_read, Guardian_Value tag) {
  static constexpr Call kCall{"WRITEREADX", std::nullopt, Kind::kWriteRead};
  return transfer(kCall, filenum, buffer, write_count, read_count, count_read, tag)
      .condition_code();
}

_cc_status Guardian_REPLYX(Guardian_Address buffer, Guardian_Value write_count,
                           Guardian_Address count_written, Guardian_Value message_tag,
                           Guardian_Value error_return) {
  return reply("REPLYX", Form::kX, buffer, write_count, count_written, message_tag, error_return)
      .condition_code();
}

short Guardian_REPLYXL(Guardian_Address buffer, Guardian_Value write_count,
                       Guardian_Address count_written, Guardian_Value message_tag,
                       Guardian_Value error_return) {
  return reply("REPLYXL", Form::kXl, buffer, write_count, count_written, message_tag, error_return)
      .error;
}

// The calls with buffers of words differ only in how TAL declares them.
decltype(Guardian_READUPDATEX) Guardian_READUPDATE [[gnu::alias("Guardian_READUPDATEX")]];
decltype(Guardian_READX) Guardian_READ [[gnu::alias("Guardian_READX")]];
decltype(Guardian_WRITEX) Guardian_WRITE [[gnu::alias("Guardian_WRITEX")]];
decltype(Guardian_WRITEREADX) Guardian_WRITEREAD [[gnu::alias("Guardian_WRITEREADX")]];
decltype(Guardian_REPLYX) Guardian_REPLY [[gnu::alias("Guardian_REPLYX")]];
