#include "porting/guardian/messaging/message.h"

#include <unistd.h>

#include <cstddef>

#include "porting/guardian/protocol/name.h"

namespace guardian {

namespace {

constexpr short kOldOpen = -30;
constexpr short kOldClose = -31;

static_assert(sizeof(zsys_ddl_smsg_def) == ZSYS_VAL_SMSG_LEN);
static_assert(sizeof(zsys_ddl_smsg_setmode_def) == kSetModeLength);

}  // namespace

std::string open_text(const OpenRequest& request, bool old_format) {
  if (old_format) return std::string(bytes_of(kOldOpen));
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
  return std::string(bytes_of(open).substr(0, kFixedPart)).append(qualifier).append(opener);
}

std::string close_text(short tape_disposition, bool old_format) {
  if (old_format) return std::string(bytes_of(kOldClose));
  return std::string(bytes_of(zsys_ddl_smsg_close_def{ZSYS_VAL_SMSG_CLOSE, tape_disposition}));
}

std::string cancellation_text(short tag) {
  return std::string(bytes_of(zsys_ddl_smsg_qmsgcancelled_def{ZSYS_VAL_SMSG_QMSGCANCELLED, tag}));
}

std::string timer_text(const Timers::Timer& timer) {
  return std::string(
      bytes_of(zsys_ddl_smsg_timesignal_def{ZSYS_VAL_SMSG_TIMESIGNAL, timer.param1, timer.param2}));
}

}  // namespace guardian
