// The status and detail with which most process calls answer.

#ifndef PORTING_GUARDIAN_PROCESSES_OUTCOME_H_
#define PORTING_GUARDIAN_PROCESSES_OUTCOME_H_

#include <cstdint>
#include <string_view>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/identity.h"

namespace guardian {

struct Outcome {
  enum : short { kSuccess, kFileError, kBadParameter, kBadAddress };

  explicit operator bool() const { return status != kSuccess; }  // As with Error: it has failed.

  short status = kSuccess;
  short detail = 0;  // A file-system error, or the place of a parameter, where a pair counts once.
};

// Runs the body of a call, and hands out its outcome.
template <class Body>
short with_detail(Guardian_Address detail, Body body) {
  const Outcome outcome = guarded(Outcome{Outcome::kFileError, kNoResources}, body);
  set_word(detail, outcome.detail);
  return outcome.status;
}

// give_text, for the parameter at `place`.
inline Outcome give_text_at(short place, std::string_view text, Guardian_Address buffer,
                            Guardian_Value max, Guardian_Address length) {
  if (max.value < 0) return {Outcome::kBadParameter, place};
  switch (const Error error = give_text(text, buffer, max, length)) {
    case kOk:
      return {};
    case kMissingParameter:
      return {Outcome::kBadParameter, place};
    case kOutOfBounds:
      return {Outcome::kBadAddress, place};
    default:
      return {Outcome::kFileError, error};
  }
}

inline bool wants_text(Guardian_Address buffer, Guardian_Value max) {
  return buffer.address != nullptr && max.value != 0;
}

// Whether a handle is omitted, or starts as the null one does. Most calls take that for the caller.
inline bool is_null(Guardian_Address handle) {
  return handle.address == nullptr || Result({handle.address, 2}, 2).get() == -1;
}

// 0 if the handle is null or malformed.
inline std::uint64_t sequence_at(Guardian_Address handle) {
  return is_null(handle) ? 0 : sequence_in(load_structure<zsys_ddl_phandle_def>(handle));
}

inline std::uint64_t sequence_or_own(Guardian_Address handle) {
  return is_null(handle) ? own_sequence() : sequence_at(handle);
}

inline zsys_ddl_phandle_def handle_or_null(std::uint64_t sequence) {
  return sequence != 0 ? handle_of(sequence) : null_handle();
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROCESSES_OUTCOME_H_
