#include <guardian.h>
#include <stdio.h>
#include <tal.h>

#include <cextdecs>
#include <zsysc>

int main(void) {
  short receive;
  zsys_ddl_smsg_timesignal_def message;
  if (Guardian_Park_Threads() != 0 || FILE_OPEN_("$RECEIVE", 8, &receive, , , , 1) != 0 ||
      _status_ne(SIGNALTIMEOUT(1, , 42)) ||
      !_status_gt(READUPDATEX(receive, (char*)&message, sizeof message)) || _status_ne(REPLYX())) {
    return 1;
  }
  return message.z_parm2 != 42 || puts("ok") < 0;
}
