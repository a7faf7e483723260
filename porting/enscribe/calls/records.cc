// Positioning, and the reads, writes and locks that only disk files have.

#include "porting/enscribe/calls/common.h"
#include "porting/guardian/calls/transfer.h"

namespace enscribe {

namespace {

using guardian::Action;
using guardian::Form;
using guardian::Status;

constexpr int kPositionOptions = KeyPosition::kSkip | KeyPosition::kReverse | KeyPosition::kLast;

KeyPosition key_position(Guardian_Address key, Guardian_Value specifier, int number_bytes) {
  return {.key = static_cast<const char*>(key.address),
          .specifier = static_cast<std::uint16_t>(specifier.value),
          .number_bytes = number_bytes,
          .is_big_endian = is_big_endian(key)};
}

Status lock(const char* call, Action action, Form form, Guardian_Value filenum,
            Guardian_Value tag) {
  const auto describe = [&](guardian::File& /*file*/, guardian::Request& request) {
    request = {.action = action, .is_xl = form == Form::kXl, .tag = guardian::tag_of(tag, form)};
    return kOk;
  };
  return guardian::with_request(enter(call), filenum, {{}, 2}, describe);
}

}  // namespace

}  // namespace enscribe

using namespace enscribe;

_cc_status Guardian_KEYPOSITIONX(Guardian_Value filenum, Guardian_Address key,
                                 Guardian_Value specifier, Guardian_Value length_word,
                                 Guardian_Value mode) {
  const auto position = [&](DiskFile& file) {
    if (!given(key)) return kMissingParameter;
    if (!is_word(specifier) || !is_word(length_word) || !is_word(mode)) return kBadValue;
    if (file.has_long_keys()) return kNeedsLongKeys;
    KeyPosition wanted = key_position(key, specifier, sizeof(std::int32_t));
    if (given(length_word)) wanted.length = length_word.value & 0xFF;
    wanted.compare_length = static_cast<int>(length_word.value >> 8 & 0xFF);
    wanted.mode = static_cast<std::uint16_t>(mode.value & ~kPositionOptions);
    wanted.options = static_cast<int>(mode.value & kPositionOptions);
    return file.position(wanted);
  };
  return with_disk_file("KEYPOSITIONX", filenum, position).condition_code();
}

short Guardian_FILE_SETKEY_(Guardian_Value filenum, Guardian_Address key, Guardian_Value key_length,
                            Guardian_Value specifier, Guardian_Value mode, Guardian_Value options,
                            Guardian_Value compare_length) {
  const auto position = [&](DiskFile& file) {
    if (!given(key) || !given(key_length)) return kMissingParameter;
    if (!is_word(key_length) || !is_word(compare_length)) return kBadCount;
    if (!is_word(specifier) || !is_word(mode) || !is_word(options) ||
        static_cast<std::uint16_t>(options.value & ~kPositionOptions) != 0) {
      return kBadValue;
    }
    KeyPosition wanted = key_position(key, specifier, sizeof(std::int64_t));
    wanted.length = key_length.value;
    wanted.compare_length = static_cast<int>(compare_length.value);
    wanted.mode = static_cast<int>(mode.value);
    wanted.options = static_cast<int>(options.value);
    return file.position(wanted);
  };
  return with_disk_file("FILE_SETKEY_", filenum, position).error;
}

_cc_status Guardian_POSITION(Guardian_Value filenum, Guardian_Value record) {
  const auto position = [&](DiskFile& file) {
    if (!given(record)) return kMissingParameter;
    if (file.has_long_keys()) return kNeedsLongKeys;
    if (!within(record, INT32_MIN, UINT32_MAX)) return kBadPosition;
    // All but the last two of its 32-bit values are places.
    const std::int64_t place = static_cast<std::uint32_t>(record.value);
    return file.position(place >= UINT32_MAX - 1 ? static_cast<std::int32_t>(place) : place);
  };
  return with_disk_file("POSITION", filenum, position).condition_code();
}

short Guardian_FILE_SETPOSITION_(Guardian_Value filenum, Guardian_Value record) {
  const auto position = [&](DiskFile& file) {
    return given(record) ? file.position(record.value) : kMissingParameter;
  };
  return with_disk_file("FILE_SETPOSITION_", filenum, position).error;
}

_cc_status Guardian_READLOCKX(Guardian_Value filenum, Guardian_Address buffer, Guardian_Value count,
                              Guardian_Address done, Guardian_Value tag) {
  return guardian::read({"READLOCKX", Action::kReadLock}, filenum, {buffer, count}, done, tag)
      .condition_code();
}

short Guardian_FILE_READLOCK64_(Guardian_Value filenum, Guardian_Address buffer,
                                Guardian_Value count, Guardian_Address done, Guardian_Value tag) {
  return guardian::read({"FILE_READLOCK64_", Action::kReadLock, Form::kXl}, filenum,
                        {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_READUPDATELOCKX(Guardian_Value filenum, Guardian_Address buffer,
                                    Guardian_Value count, Guardian_Address done,
                                    Guardian_Value tag) {
  return guardian::read({"READUPDATELOCKX", Action::kReadUpdateLock}, filenum, {buffer, count},
                        done, tag)
      .condition_code();
}

short Guardian_FILE_READUPDATELOCK64_(Guardian_Value filenum, Guardian_Address buffer,
                                      Guardian_Value count, Guardian_Address done,
                                      Guardian_Value tag) {
  return guardian::read({"FILE_READUPDATELOCK64_", Action::kReadUpdateLock, Form::kXl}, filenum,
                        {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_WRITEUPDATEX(Guardian_Value filenum, Guardian_Address buffer,
                                 Guardian_Value count, Guardian_Address done, Guardian_Value tag) {
  return guardian::write({"WRITEUPDATEX", Action::kWriteUpdate}, filenum, {buffer, count}, done,
                         tag)
      .condition_code();
}

short Guardian_FILE_WRITEUPDATE64_(Guardian_Value filenum, Guardian_Address buffer,
                                   Guardian_Value count, Guardian_Address done,
                                   Guardian_Value tag) {
  return guardian::write({"FILE_WRITEUPDATE64_", Action::kWriteUpdate, Form::kXl}, filenum,
                         {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_WRITEUPDATEUNLOCKX(Guardian_Value filenum, Guardian_Address buffer,
                                       Guardian_Value count, Guardian_Address done,
                                       Guardian_Value tag) {
  return guardian::write({"WRITEUPDATEUNLOCKX", Action::kWriteUpdateUnlock}, filenum,
                         {buffer, count}, done, tag)
      .condition_code();
}

short Guardian_FILE_WRITEUPDATEUNLOCK64_(Guardian_Value filenum, Guardian_Address buffer,
                                         Guardian_Value count, Guardian_Address done,
                                         Guardian_Value tag) {
  return guardian::write({"FILE_WRITEUPDATEUNLOCK64_", Action::kWriteUpdateUnlock, Form::kXl},
                         filenum, {buffer, count}, done, tag)
      .error;
}

_cc_status Guardian_LOCKREC(Guardian_Value filenum, Guardian_Value tag) {
  return lock("LOCKREC", Action::kLockRecord, Form::kX, filenum, tag).condition_code();
}

short Guardian_FILE_LOCKREC64_(Guardian_Value filenum, Guardian_Value tag) {
  return lock("FILE_LOCKREC64_", Action::kLockRecord, Form::kXl, filenum, tag).error;
}

_cc_status Guardian_UNLOCKREC(Guardian_Value filenum, Guardian_Value tag) {
  return lock("UNLOCKREC", Action::kUnlockRecord, Form::kX, filenum, tag).condition_code();
}

short Guardian_FILE_UNLOCKREC64_(Guardian_Value filenum, Guardian_Value tag) {
  return lock("FILE_UNLOCKREC64_", Action::kUnlockRecord, Form::kXl, filenum, tag).error;
}

_cc_status Guardian_LOCKFILE(Guardian_Value filenum, Guardian_Value tag) {
  return lock("LOCKFILE", Action::kLockFile, Form::kX, filenum, tag).condition_code();
}

short Guardian_FILE_LOCKFILE64_(Guardian_Value filenum, Guardian_Value tag) {
  return lock("FILE_LOCKFILE64_", Action::kLockFile, Form::kXl, filenum, tag).error;
}

_cc_status Guardian_UNLOCKFILE(Guardian_Value filenum, Guardian_Value tag) {
  return lock("UNLOCKFILE", Action::kUnlockFile, Form::kX, filenum, tag).condition_code();
}

short Guardian_FILE_UNLOCKFILE64_(Guardian_Value filenum, Guardian_Value tag) {
  return lock("FILE_UNLOCKFILE64_", Action::kUnlockFile, Form::kXl, filenum, tag).error;
}

// These differ from their namesakes only in how TAL declares them.
decltype(Guardian_KEYPOSITIONX) Guardian_KEYPOSITION [[gnu::alias("Guardian_KEYPOSITIONX")]];
decltype(Guardian_READLOCKX) Guardian_READLOCK [[gnu::alias("Guardian_READLOCKX")]];
decltype(Guardian_READUPDATELOCKX) Guardian_READUPDATELOCK
    [[gnu::alias("Guardian_READUPDATELOCKX")]];
decltype(Guardian_WRITEUPDATEX) Guardian_WRITEUPDATE [[gnu::alias("Guardian_WRITEUPDATEX")]];
decltype(Guardian_WRITEUPDATEUNLOCKX) Guardian_WRITEUPDATEUNLOCK
    [[gnu::alias("Guardian_WRITEUPDATEUNLOCKX")]];
