// $AUTH: a server with no threads. It declines large transfers, and sits on one in a hundred until
// that is cancelled, so that the bank has something to time out.

#include <zsysc.h>

#include "samples/bank/bank.h"

namespace bank {

void run_authorizer() {
  constexpr Money kLimit = 480;
  open_receive(0, 1000);
  int openers = 0;
  do {
    union {
      Request request;
      zsys_ddl_smsg_def system;
    } message;
    zsys_ddl_receiveinformation_def info;
    const _cc_status status = READUPDATEX(0, &message, sizeof(message));
    check(status, 0, "READUPDATEX");
    FILE_GETRECEIVEINFO_(&info);

    Outcome outcome = kDone;
    if (_status_gt(status)) {
      const short number = message.system.u_z_msg.z_msgnumber[0];
      if (number == ZSYS_VAL_SMSG_OPEN) ++openers;
      if (number == ZSYS_VAL_SMSG_CLOSE) --openers;
      if (number == ZSYS_VAL_SMSG_QMSGCANCELLED) {
        check(REPLYX(, , , message.system.u_z_msg.z_qmsgcancelled.z_tag), 0, "REPLYX");
      }
    } else if (message.request.id % 100 == 7) {
      continue;
    } else if (message.request.amount > kLimit) {
      outcome = kDeclined;
    }
    check(REPLYX(, , , info.z_messagetag, outcome), 0, "REPLYX");
  } while (openers > 0);
}

}  // namespace bank
