// What the calls that read or write have in common.

#ifndef PORTING_GUARDIAN_CALLS_TRANSFER_H_
#define PORTING_GUARDIAN_CALLS_TRANSFER_H_

#include "porting/guardian/calls/arguments.h"
#include "porting/guardian/messaging/operation.h"

namespace guardian {

struct Call {
  const char* name;
  Action action;
  Form form = Form::kX;
  Form tag_form = form;
};

struct Buffer {
  Guardian_Address start;
  Guardian_Value count;
};

Status read(const Call& call, Guardian_Value filenum, Buffer in, Guardian_Address count,
            Guardian_Value tag);
Status write(const Call& call, Guardian_Value filenum, Buffer out, Guardian_Address count,
             Guardian_Value tag);

}  // namespace guardian

#endif  // PORTING_GUARDIAN_CALLS_TRANSFER_H_
