/* __int32_t and __uint32_t, which the C library has already. */
#include <stdint.h>
