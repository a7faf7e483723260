#include "porting/guardian/messaging/message.h"

#include <unistd.h>

#include <cstddef>
#include <cstring>

#include "porting/guardian/protocol/internal_name.h"
#include "porting/guardian/protocol/name.h"
#include "porting/guardian/protocol/open_flags.h"

namespace guardian {

namespace {

constexpr short kOldOpen = -30;
constexpr short kOldClose = -31;

static_assert(sizeof(zsys_ddl_smsg_def) == ZSYS_VAL_SMSG_LEN);
static_assert(sizeof(zsys_ddl_smsg_setmode_def) == kSetModeLength);
static_assert(sizeof(zsys_ddl_smsg_control_def) == kControlLength);

Text old_open_text(const OpenRequest& request) {
  constexpr int kUserWord = 8;
  constexpr int kQualifiersWord = 9;
  short words[18] = {kOldOpen, open_flags(request), request.sync_depth};
  words[kUserWord] = static_cast<short>(geteuid());
  std::memcpy(&words[kQualifiersWord], internal_name(request.qualifier).data(), 16);
  return {Bytes(bytes_of(words)),
          "222222222"
          "1111111111111111"
          "2"};
}

}  // namespace

QueueEntry new_entry(Message message) {
  MessageQueue one;
  return one.extract(one.emplace(Rank(), std::make_unique<Message>(std::move(message))).first);
}

Text open_text(const OpenRequest& request, bool old_format) {
  if (old_format) return old_open_text(request);
  constexpr std::size_t kFixedPart = offsetof(zsys_ddl_smsg_open_def, u_z_data);
  const std::string_view qualifier = request.qualifier;
  const std::string opener = request.opener_name[0] == '\0'
                                 ? std::string()
                                 : full_text({request.opener_name, request.opener_sequence, {}});
  zsys_ddl_smsg_open_def open{};
  open.u_z_msgnumber.z_msgnumber = ZSYS_VAL_SMSG_OPEN;
  open.z_accessmode = request.access;
  open.z_exclusionmode = request.exclusion;
  open.z_nowait = request.nowait_depth;
  open.z_syncdepth = request.sync_depth;
  open.z_options = request.options;
  open.z_paid = open.z_craid = static_cast<short>(geteuid());
  open.z_primary = null_handle();
  open.z_primary_fnum = -1;
  open.z_qualifier_len = static_cast<short>(qualifier.size());
  open.z_opener_name.zoffset = static_cast<short>(kFixedPart + qualifier.size());
  open.z_opener_name.zlen = static_cast<short>(opener.size());
  open.z_hometerm_name.zoffset = static_cast<short>(open.z_opener_name.zoffset + opener.size());
  qualifier.copy(open.u_z_data.z_data, qualifier.size());
  opener.copy(open.u_z_data.z_data + qualifier.size(), opener.size());
  return text_of(open, open.z_hometerm_name.zoffset);
}

Text close_text(bool old_format) {
  return old_format ? Text{Bytes(bytes_of(kOldClose)), "2"}
                    : text_of(zsys_ddl_smsg_close_def{ZSYS_VAL_SMSG_CLOSE, 0});
}

void set_tape_disposition(Text& close, short tape_disposition) {
  if (close.bytes.size() != sizeof(zsys_ddl_smsg_close_def)) return;
  std::memcpy(close.bytes.data() + offsetof(zsys_ddl_smsg_close_def, z_tapedisposition),
              &tape_disposition, sizeof(tape_disposition));
}

}  // namespace guardian
