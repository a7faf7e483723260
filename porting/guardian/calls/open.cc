// Opening and closing files, and their settings.

#include <guardian.h>
#include <zsysc.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/messaging/process_file.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/protocol/name.h"

namespace guardian {

namespace {

constexpr int kMaxSyncDepth = 15;
constexpr int kMaxMessageLimit = 4095;

Error open_receive(Process& process, const OpenRequest& request) {
  constexpr int kNeedMessages = ZSYS_VAL_OPENOPT_NOTRANS | ZSYS_VAL_OPENOPT_LOCALESUPPORT;
  if (request.nowait_depth > 1) return kTooManyOperations;
  if ((request.options & ZSYS_VAL_OPENOPT_NOSYSTEMMSGS) != 0 &&
      (request.options & kNeedMessages) != 0) {
    return kBadValue;
  }
  return ReceiveFile::open(process, request.nowait_depth, request.sync_depth, request.options);
}

Error open_file(Process& process, std::string_view text, OpenRequest& request) {
  if ((request.options & ZSYS_VAL_OPENOPT_NOWAITOPEN) != 0 && request.nowait_depth == 0) {
    return kBadValue;
  }
  if (is_receive(text)) return open_receive(process, request);
  const std::optional<ProcessName> name = parse_process_name(text);
  if (!name) return kBadName;
  if (request.sync_depth > kMaxSyncDepth) return kBadValue;
  // The program may have set its name since it started. If that is refused, it opens unnamed.
  if (!process.files.find(0)) process.own_name.claim();
  return ProcessFile::open(process, *name, request);
}

std::optional<short> word_if_given(Guardian_Value argument) {
  return given(argument) ? std::optional(static_cast<short>(argument.value)) : std::nullopt;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_FILE_OPEN_(Guardian_Address name, Guardian_Value length, Guardian_Address filenum,
                          Guardian_Value access, Guardian_Value exclusion,
                          Guardian_Value nowait_depth, Guardian_Value sync_or_receive_depth,
                          Guardian_Value options, Guardian_Value /*seq_block_buffer_id*/,
                          Guardian_Value /*seq_block_buffer_len*/,
                          Guardian_Address /*primary_processhandle*/,
                          Guardian_Value /*elections*/) {
  Process& process = enter("FILE_OPEN_");
  OpenRequest request{.access = static_cast<short>(access.value),
                      .exclusion = static_cast<short>(exclusion.value),
                      .nowait_depth = static_cast<short>(nowait_depth.value),
                      .sync_depth = static_cast<short>(sync_or_receive_depth.value),
                      .options = static_cast<short>(options.value)};
  const Error error = [&] {
    if (!given(name) || !given(length) || !given(filenum)) return kMissingParameter;
    if (name.address == nullptr || filenum.address == nullptr) return kOutOfBounds;
    if (!within(length, 1, ZSYS_VAL_LEN_FILENAME)) return kBadName;
    if (nowait_depth.value > kMaxNowaitDepth) return kTooManyOperations;
    if (!within(access, 0, 2) || !within(exclusion, 0, 3) || nowait_depth.value < 0 ||
        !within(sync_or_receive_depth, 0, kMaxReceiveDepth) || !is_word(options)) {
      return kBadValue;
    }
    const std::string_view text(static_cast<const char*>(name.address), length.value);
    return open_file(process, text, request);
  }();
  set_word(filenum, error == kOk ? request.filenum : -1);
  return process.last_error = error;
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
    if (status.error == kOk && last_params.address != nullptr) {
      std::memcpy(last_params.address, mode.last, sizeof(mode.last));
    }
    return status;
  };
  return with_file(enter("SETMODE"), filenum, set_mode).condition_code();
}

short Guardian_CONTROLMESSAGESYSTEM(Guardian_Value action, Guardian_Value value) {
  Process& process = enter("CONTROLMESSAGESYSTEM");
  if (!given(action) || !given(value)) return kMissingParameter;
  if (!within(action, 0, 1) || !within(value, 1, kMaxMessageLimit)) return kBadValue;
  if (action.value == 0) {
    process.incoming_limit = value.value;
  } else {
    process.outgoing_limit = value.value;
  }
  return kOk;
}

int Guardian_Park_Threads() { return enter("Guardian_Park_Threads").events.park_threads(); }
