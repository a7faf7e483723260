// File-system error numbers, and the condition codes that go with them.

#ifndef PORTING_GUARDIAN_PROTOCOL_STATUS_H_
#define PORTING_GUARDIAN_PROTOCOL_STATUS_H_

#include <new>

namespace guardian {

enum Error : short {
  kOk = 0,
  kEndOfFile = 1,
  kNotAllowed = 2,
  kKeyFileNotOpened = 4,
  kSystemMessage = 6,
  kSuppressed = 7,
  kReadThroughLock = 9,
  kExists = 10,
  kNotFound = 11,
  kInUse = 12,
  kBadName = 13,
  kNoSuchProcess = 14,
  kNotOpen = 16,
  kNoSuchNode = 18,
  kNetworkName = 20,
  kBadCount = 21,
  kOutOfBounds = 22,
  kWaitedFile = 25,
  kNothingOutstanding = 26,
  kOperationsPending = 27,
  kTooManyOperations = 28,
  kMissingParameter = 29,
  kTooManyMessages = 30,
  kNoResources = 31,
  kTooManyLocks = 35,
  kTimedOut = 40,
  kNoDiskSpace = 43,
  kFileFull = 45,
  kBadKey = 46,
  kSecurityViolation = 48,
  kAccessViolation = 49,
  kBadFile = 59,
  kDeviceDown = 66,
  kLocked = 73,
  kNoMessageTag = 74,
  kNoTransaction = 75,
  kTransactionEnding = 76,
  kBadTransaction = 78,
  kNotLocked = 79,
  kAuditedFile = 80,
  kTransactionBusy = 81,
  kTooManyTransactions = 83,
  kAbortedByFailure = 90,
  kOutcomeUnknown = 91,
  kAbortedForSize = 93,
  kAbortedByOperator = 94,
  kAbortedForAge = 96,
  kAbortedByCall = 97,
  kNoSuchDefine = 198,
  kPathDown = 201,
  kSendFailed = 233,
  kBadPosition = 550,
  kDuplicateKey = 551,
  kBufferTooSmall = 563,
  kOtherVersion = 565,
  kNeedsLongKeys = 581,
  kBadValue = 590,
  kThreadCancelled = 593,
};

struct Status {
  constexpr Status(Error own = kOk)
      : error(own),
        warning(own == kEndOfFile || own == kKeyFileNotOpened || own == kSystemMessage ||
                own == kReadThroughLock) {}

  // A server's error_return of 2 is a warning, where a call's own error 2 is a failure.
  static constexpr Status from_server(short error_return) {
    Status status(static_cast<Error>(error_return));
    status.warning = error_return >= 1 && error_return <= 9;
    return status;
  }

  [[nodiscard]] constexpr int condition_code() const { return error == kOk ? 0 : warning ? 1 : -1; }

  Error error;
  bool warning;
};

// Gives what `body` does, or `failure` if memory runs out: no exception may leave a call.
template <class Failure, class Body>
auto guarded(Failure failure, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return failure;
  }
}

}  // namespace guardian

#endif  // PORTING_GUARDIAN_PROTOCOL_STATUS_H_
