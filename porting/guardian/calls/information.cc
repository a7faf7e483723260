// The calls that describe files, messages and errors.

#include <guardian.h>
#include <zsysc.h>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/receive_file.h"

namespace guardian {

namespace {

template <class Info>
Error give_receive_info(const char* call, Guardian_Address destination,
                        Info convert(const zsys_ddl_recvinformation2_def&)) {
  const auto receive = ReceiveFile::find(enter(call));
  if (const Error error = check_buffer(destination, sizeof(Info))) return error;
  if (!receive) return kNotOpen;
  store_structure(destination, convert(receive->latest_info().fields));
  return kOk;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

short Guardian_FILE_GETINFO_(Guardian_Value filenum, Guardian_Address last_error,
                             Guardian_Address filename, Guardian_Value maxlen,
                             Guardian_Address filename_length, Guardian_Address type_info,
                             Guardian_Address flags) {
  Process& process = enter("FILE_GETINFO_");
  if (!given(filenum)) return kMissingParameter;
  if (filenum.value == -1) {
    set_word(last_error, process.callers.last_error());
    set_word(filename_length, 0);
    return kOk;
  }
  const auto file = process.files.find(filenum.value);
  set_word(last_error, file ? process.callers.last_error(*file) : kNotOpen);
  if (!file) return kNotOpen;
  const FileType& type = file->type();
  const short object = type.device == Device::kDisk ? 0 : -1;
  store_words(type_info, std::array{static_cast<short>(type.device), type.subtype, object,
                                    type.structure, type.code});
  set_word(flags, 0);
  return give_text(file->name(), filename, maxlen, filename_length);
}

short Guardian_FILE_GETRECEIVEINFO_(Guardian_Address receive_info, Guardian_Address dialog_info) {
  const auto receive = ReceiveFile::find(enter("FILE_GETRECEIVEINFO_"));
  set_word(dialog_info, receive ? receive->latest_info().fields.z_dialoginfo : 0);
  return give_receive_info<zsys_ddl_receiveinformation_def>(
      "FILE_GETRECEIVEINFO_", receive_info, [](const zsys_ddl_recvinformation2_def& info) {
        return zsys_ddl_receiveinformation_def{
            info.z_iotype,
            static_cast<unsigned short>(std::min<int>(info.z_maxreplycount, kMaxCount)),
            info.z_messagetag,
            info.z_filenum,
            info.z_syncid,
            info.z_sender,
            info.z_openlabel};
      });
}

short Guardian_FILE_GETRECEIVEINFOL_(Guardian_Address receive_info2) {
  return give_receive_info<zsys_ddl_recvinformation2_def>(
      "FILE_GETRECEIVEINFOL_", receive_info2,
      [](const zsys_ddl_recvinformation2_def& info) { return info; });
}

short Guardian_MESSAGESTATUS(Guardian_Value message_tag) {
  Process& process = enter("MESSAGESTATUS");
  const auto receive = ReceiveFile::find(process);
  if (!receive) return -1;
  process.events.serve();
  const Message* message =
      receive->unanswered(value_or(message_tag, receive->latest_info().fields.z_messagetag));
  return static_cast<short>(message == nullptr ? -1 : message->cancelled ? 1 : 0);
}

const char* Guardian_Error_Text(int error) {
  static constexpr struct {
    int error;
    const char* text;
  } kTexts[] = {
      {kOk, "Success"},
      {kEndOfFile, "End of file"},
      {kNotAllowed, "Operation not allowed on this file"},
      {kKeyFileNotOpened, "An alternate-key file could not be opened"},
      {kSystemMessage, "System message received"},
      {kSuppressed, "The server does not accept such messages"},
      {kReadThroughLock, "The record that was read is locked"},
      {kExists, "File or record already exists"},
      {kNotFound, "File or record not found, or no folder for GUARDIAN_DIR to be made in"},
      {kInUse, "File or process name in use"},
      {kBadName, "Malformed or reserved name"},
      {kNoSuchProcess, "No such process or device"},
      {kNotOpen, "File number not open"},
      {kBadCount, "Bad count"},
      {kOutOfBounds, "Address or tag out of bounds"},
      {kWaitedFile, "File not opened for nowait I/O"},
      {kNothingOutstanding, "No such operation outstanding"},
      {kOperationsPending, "Nowait operations are pending"},
      {kTooManyOperations, "Nowait depth exceeded"},
      {kMissingParameter, "Required parameter missing"},
      {kTooManyMessages, "Too many messages outstanding"},
      {kNoResources, "Out of buffer space or descriptors"},
      {kTooManyLocks, "Too many locks, or waits for locks"},
      {kTimedOut, "Timed out"},
      {kNoDiskSpace, "No space for the file: the disk is full"},
      {kFileFull, "The file is full: its extents are used up"},
      {kBadKey, "Invalid key"},
      {kSecurityViolation, "Security violation"},
      {kAccessViolation, "The file was not opened for that access"},
      {kBadFile, "The store of disk files is damaged, or this is not a text file"},
      {60, "The server does not know this opener"},
      {kDeviceDown, "The device has failed, or is closed"},
      {kLocked, "The file or record is locked"},
      {kNoMessageTag, "Receive depth used up, or no such message to answer"},
      {kNoTransaction, "No current transaction"},
      {kTransactionEnding, "The transaction is ending"},
      {kBadTransaction, "Invalid or obsolete transaction"},
      {kNotLocked, "The audited record was not locked before the change"},
      {kAuditedFile, "Not allowed on an audited file"},
      {kTransactionBusy, "The transaction has requests outstanding"},
      {kTooManyTransactions, "Too many transactions: the TFILE is full"},
      {kAbortedByFailure, "Transaction aborted: a process died, or a request was cancelled"},
      {kOutcomeUnknown, "The disk process failed during the commit: the outcome is unknown"},
      {kAbortedForSize, "Transaction aborted: too many uncommitted changes"},
      {kAbortedByOperator, "Transaction aborted by an operator"},
      {kAbortedForAge, "Transaction aborted: too old"},
      {kAbortedByCall, "Transaction aborted by ABORTTRANSACTION"},
      {kPathDown, "Path down: the process has gone"},
      {kSendFailed, "A Pathsend failed; SERVERCLASS_SEND_INFO_ says why"},
      {kBadPosition, "Illegal position"},
      {kDuplicateKey, "Done, and the alternate key has a duplicate"},
      {kBufferTooSmall, "Buffer too small"},
      {kOtherVersion, "The store has a later format, or the other process another version"},
      {kNeedsLongKeys, "The open has 64-bit keys"},
      {kBadValue, "Bad parameter value"},
      {kThreadCancelled, "The waiting thread was cancelled"},
  };
  for (const auto& entry : kTexts) {
    if (entry.error == error) return entry.text;
  }
  return error >= 300 && error <= 511 ? "Error defined by the application" : "Unknown error";
}
