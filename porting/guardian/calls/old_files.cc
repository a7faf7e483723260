// The C-series calls that open, close and describe files and messages.

#include <algorithm>
#include <array>

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/calls/with_file.h"
#include "porting/guardian/devices/terminal.h"
#include "porting/guardian/messaging/process_id.h"
#include "porting/guardian/messaging/receive_file.h"
#include "porting/guardian/protocol/internal_name.h"
#include "porting/guardian/protocol/open_flags.h"

namespace guardian {

namespace {

constexpr short kRecordLength = 132;

std::string load_name(Guardian_Address name) {
  return external_name(internal_name_at(name.address));
}

void store_name(Guardian_Address variable, std::string_view name) {
  if (variable.address == nullptr) return;
  std::memcpy(variable.address, internal_name(name).data(), sizeof(InternalName));
}

short device_word(const FileType& type) {
  return static_cast<short>((static_cast<int>(type.device) * 64) + type.subtype);
}

Device device_of(std::string_view name) {
  if (is_receive(name)) return Device::kReceive;
  if (is_named(name, kHomeTerminal)) return Device::kTerminal;
  if (is_named(name, kOperatorLog)) return Device::kLog;
  return parse_disk_name(name) ? Device::kDisk : Device::kProcess;
}

}  // namespace

}  // namespace guardian

using namespace guardian;

_cc_status Guardian_OPEN(Guardian_Address name, Guardian_Address filenum, Guardian_Value flags,
                         Guardian_Value depth, Guardian_Value /*primary_filenum*/,
                         Guardian_Address /*primary_id*/, Guardian_Value /*block_buffer*/,
                         Guardian_Value /*buffer_length*/, Guardian_Value /*primary_define*/) {
  Process& process = enter("OPEN");
  Opening opening{.depth = static_cast<short>(depth.value)};
  apply_open_flags(flags.value, opening);
  const Error error = guarded(kNoResources, [&] {
    if (const Error bad = check_buffer(name, 1)) return bad;
    if (const Error bad = check_buffer(filenum, 1)) return bad;
    if (!is_word(flags) || !is_word(depth)) return kBadValue;
    const std::string text = load_name(name);
    if (is_receive(text)) {
      opening.options |= ZSYS_VAL_OPENOPT_OLDFMTSYSMSG;
      if ((flags.value & kWantsMessagesFlag) == 0) opening.options |= ZSYS_VAL_OPENOPT_NOSYSTEMMSGS;
    }
    return open_file(process, text, opening);
  });
  set_word(filenum, error == kOk ? opening.filenum : -1);
  // A server's refusal is a failure, whatever its number.
  if (process.callers.note(error) != kOk) return CCL;
  return process.callers.note(opening.warning) == kOk ? CCE : CCG;
}

_cc_status Guardian_CLOSE(Guardian_Value filenum, Guardian_Value tape_disposition) {
  return Guardian_FILE_CLOSE_(filenum, tape_disposition) == kOk ? CCE : CCL;
}

_cc_status Guardian_FILEINFO(
    Guardian_Value filenum, Guardian_Address error, Guardian_Address name, Guardian_Address ldev,
    Guardian_Address devtype, Guardian_Address extent_size, Guardian_Address eof,
    Guardian_Address next_record, Guardian_Address modified, Guardian_Address filecode,
    Guardian_Address secondary_extent, Guardian_Address current_record, Guardian_Address flags,
    Guardian_Address subdevice, Guardian_Address owner, Guardian_Address security,
    Guardian_Address extents, Guardian_Address max_size, Guardian_Address partition_size,
    Guardian_Address partitions, Guardian_Address file_type, Guardian_Address max_extents,
    Guardian_Address buffer_size, Guardian_Address more_flags, Guardian_Address depth,
    Guardian_Address next_open) {
  Process& process = enter("FILEINFO");
  const std::shared_ptr<File> file = process.files.find(value_or(filenum, -1));
  long long next = std::max(filenum.value, -1LL) + 1;
  while (given(next_open) && next <= INT16_MAX && !process.files.find(next)) ++next;
  set_word(next_open, next <= INT16_MAX ? next : -1);
  if (!file) {
    const bool is_no_file = filenum.value == -1;
    set_word(error, is_no_file       ? process.callers.last_error()
                    : given(filenum) ? kNotOpen
                                     : kMissingParameter);
    return is_no_file ? CCE : CCL;
  }
  set_word(error, process.callers.last_error(*file));
  store_name(name, file->name());
  set_word(ldev, -1);
  set_word(devtype, device_word(file->type()));
  set_word(filecode, std::max<short>(file->type().code, 0));
  set_word(flags, open_flags(file->opening()));
  set_word(depth, file->opening().depth);
  for (const Guardian_Address& word :
       {subdevice, owner, extents, partitions, buffer_size, more_flags}) {
    set_word(word, 0);
  }
  // Only if they are wanted, since they take a request to the disk process.
  const bool wants_details =
      std::ranges::any_of(std::array{extent_size, secondary_extent, max_extents, file_type, eof,
                                     next_record, current_record, max_size, partition_size},
                          [](Guardian_Address result) { return given(result); });
  const DiskDetails details =
      guarded(DiskDetails{}, [&] { return wants_details ? file->details() : DiskDetails{}; });
  set_word(extent_size, details.primary_extent);
  set_word(secondary_extent, details.secondary_extent);
  set_word(max_extents, details.max_extents);
  set_word(file_type, details.file_type);
  Result(eof, 4).set(details.eof);
  Result(next_record, 4).set(details.next_record);
  Result(current_record, 4).set(details.current_record);
  Result(max_size, 4).set(details.capacity);
  Result(partition_size, 4).set(details.capacity);
  store_words(modified, std::array<short, 3>{});
  if (security.address != nullptr) *static_cast<char*>(security.address) = 0;
  return CCE;
}

void Guardian_DEVICEINFO(Guardian_Address name, Guardian_Address devtype,
                         Guardian_Address record_length) {
  const Device device = guarded(Device::kProcess, [&] {
    return name.address != nullptr ? device_of(load_name(name)) : Device::kProcess;
  });
  set_word(devtype, device_word({device}));
  set_word(record_length, kRecordLength);
}

void Guardian_MYTERM(Guardian_Address name) { store_name(name, kHomeTerminal); }

_cc_status Guardian_RECEIVEINFO(Guardian_Address id, Guardian_Address message_tag,
                                Guardian_Address sync_id, Guardian_Address filenum,
                                Guardian_Address read_count, Guardian_Address iotype) {
  const auto receive = ReceiveFile::find(enter("RECEIVEINFO"));
  if (!receive) return CCL;
  const ReceiveInfo info = receive->latest_info();
  if (id.address != nullptr) {
    const ProcessId sender = process_id(info.fields.z_sender, info.sender_name, is_big_endian(id));
    std::memcpy(id.address, sender.data(), sender.size());
  }
  set_word(message_tag, info.fields.z_messagetag);
  Result(sync_id, 4).set(info.fields.z_syncid);
  set_word(filenum, info.fields.z_filenum);
  set_word(read_count, std::min<std::uint32_t>(info.fields.z_maxreplycount, kMaxCount));
  set_word(iotype, info.fields.z_iotype);
  return CCE;
}

_cc_status Guardian_LASTRECEIVE(Guardian_Address id, Guardian_Address message_tag) {
  return Guardian_RECEIVEINFO(id, message_tag, {}, {}, {}, {});
}
