#include "gthread/arch/select.h"
#include GTHREAD_ARCH_FILE(switch.S)
