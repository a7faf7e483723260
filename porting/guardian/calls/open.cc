// Opening and closing files, and their settings.

#include <guardian.h>
#include <zsysc.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/devices/defines.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/devices/text_file.h"
#include "porting/guardian/messaging/process_file.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/utilities/file_name.h"

namespace guardian {

namespace {

constexpr int kMaxMessageLimit = 16383;

std::optional<short> word_if_given(Guardian_Value argument) {
  return given(argument) ? std::optional(static_cast<short>(argument.value)) : std::nullopt;
}

}  // namespace

Error open_file(Process& process, std::string_view name, Opening& opening) {
  if (opening.access > ZSYS_VAL_OPENACC_WRITEONLY || opening.depth < 0 ||
      opening.depth > kMaxReceiveDepth ||
      ((opening.options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0 && opening.nowait_depth == 0)) {
    return kBadValue;
  }
  std::optional<std::string> defined;
  if (name.starts_with('=')) {
    if (!parse_file_name(name)) return kBadName;
    if (!(defined = find_define(name))) return kNoSuchDefine;
    name = *defined;
  }
  opening.filenum = process.files.free_number();
  if (opening.filenum < 0 && !is_receive(name)) return kNoResources;
  for (const FileKind* kind = FileKind::first; kind != nullptr; kind = kind->next) {
    if (const std::optional<Error> error = kind->open(process, name, opening)) return *error;
  }
  if (opening.nowait_depth > kMaxNowaitDepth) return kTooManyOperations;
  for (FileKind::Open* open :
       {ReceiveFile::open, open_terminal, ProcessFile::open, open_text_file}) {
    if (const std::optional<Error> error = open(process, name, opening)) return *error;
  }
  return kBadName;
}

}  // namespace guardian

using namespace guardian;

short Guardian_FILE_OPEN_2(Guardian_Address name, Guardian_Value length, Guardian_Address filenum,
                           Guardian_Value access, Guardian_Value exclusion,
                           Guardian_Value nowait_depth, Guardian_Value sync_or_receive_depth,
                           Guardian_Value options, Guardian_Value /*seq_block_buffer_id*/,
                           Guardian_Value /*seq_block_buffer_len*/,
                           Guardian_Address /*primary_processhandle*/, Guardian_Value elections) {
  Process& process = enter("FILE_OPEN_");
  Opening opening{.access = static_cast<short>(access.value),
                  .exclusion = static_cast<short>(exclusion.value),
                  .nowait_depth = static_cast<short>(nowait_depth.value),
                  .depth = static_cast<short>(sync_or_receive_depth.value),
                  .options = static_cast<short>(options.value),
                  .elections = static_cast<std::int32_t>(elections.value)};
  const Error error = guarded(kNoResources, [&] {
    if (!given(name) || !given(length) || !given(filenum)) return kMissingParameter;
    if (name.address == nullptr || filenum.address == nullptr) return kOutOfBounds;
    if (!within(length, 1, ZSYS_VAL_LEN_FILENAME)) return kBadName;
    if (nowait_depth.value > INT16_MAX) return kTooManyOperations;
    if (!within(access, 0, 2) || !within(exclusion, 0, 3) || nowait_depth.value < 0 ||
        !within(sync_or_receive_depth, 0, kMaxReceiveDepth) || !is_word(options)) {
      return kBadValue;
    }
    const std::string_view text(static_cast<const char*>(name.address), length.value);
    return open_file(process, text, opening);
  });
  set_word(filenum, error == kOk ? opening.filenum : -1);
  return process.callers.note(error == kOk ? opening.warning : error);
}

// What programs built against 0.1 call. Their headers gave message -33 another layout.
#undef Guardian_FILE_OPEN_
extern "C" short Guardian_FILE_OPEN_(Guardian_Address name, Guardian_Value length,
                                     Guardian_Address filenum, Guardian_Value access,
                                     Guardian_Value exclusion, Guardian_Value nowait_depth,
                                     Guardian_Value depth, Guardian_Value options,
                                     Guardian_Value buffer_id, Guardian_Value buffer_length,
                                     Guardian_Address primary, Guardian_Value elections) {
  const short error =
      Guardian_FILE_OPEN_2(name, length, filenum, access, exclusion, nowait_depth, depth, options,
                           buffer_id, buffer_length, primary, elections);
  if (error == kOk && is_receive({static_cast<const char*>(name.address),
                                  static_cast<std::size_t>(length.value)})) {
    ReceiveFile::find(enter("FILE_OPEN_"))->put_setmode_flags_first();
  }
  return error;
}

short Guardian_FILE_CLOSE_(Guardian_Value filenum, Guardian_Value tape_disposition) {
  Process& process = enter("FILE_CLOSE_");
  return with_file(process, filenum,
                   [&](File& file) {
                     process.files.close(file.number(), static_cast<short>(tape_disposition.value));
                     return kOk;
                   })
      .error;
}

_cc_status Guardian_SETMODE(Guardian_Value filenum, Guardian_Value function, Guardian_Value param1,
                            Guardian_Value param2, Guardian_Address last_params) {
  const auto set_mode = [&](File& file) -> Status {
    if (!given(function)) return kMissingParameter;
    if (!is_word(function) || !is_word(param1) || !is_word(param2)) return kBadValue;
    if (!file.operations().empty()) return kOperationsPending;
    Mode mode{static_cast<short>(function.value), word_if_given(param1), word_if_given(param2),
              last_params.address != nullptr};
    const Status status = file.set_mode(mode);
    if (status.error == kOk) store_words(last_params, mode.last);
    return status;
  };
  return with_file(enter("SETMODE"), filenum, set_mode).condition_code();
}

short Guardian_CONTROLMESSAGESYSTEM(Guardian_Value action, Guardian_Value value) {
  Process& process = enter("CONTROLMESSAGESYSTEM");
  if (!given(action) || !given(value)) return kMissingParameter;
  if (!within(action, 0, 1)) return kNotAllowed;
  if (!within(value, 1, kMaxMessageLimit)) return kBadCount;
  if (action.value == 0) {
    process.incoming_limit = value.value;
  } else {
    process.outgoing_limit = value.value;
  }
  return kOk;
}

int Guardian_Park_Threads() {
  Process& process = enter("Guardian_Park_Threads");
  if (const int error = process.events.park_threads()) return error;
  return process.callers.keep_for_each_thread();
}
