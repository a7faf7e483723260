/* What a SyncRun client includes first: the usual C headers, and syncrun_maincontext. */

#ifndef CKERN_KONFIG_H_
#define CKERN_KONFIG_H_

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "C-kern/api/maincontext.h"

#endif /* CKERN_KONFIG_H_ */
