/* NonStop's <in.h>: Internet addresses. */

#pragma GCC system_header

/* A header of the program's own may have this name. */
#if __has_include_next(<in.h>)
#include_next <in.h>
#else
#include <arpa/inet.h>
#include <netinet/in.h>
#endif
