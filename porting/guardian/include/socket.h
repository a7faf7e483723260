/* NonStop's <socket.h>: the system's sockets, and the nowait calls that <cextdecs.h> describes. */

#pragma GCC system_header

/* A header of the program's own may have this name. */
#if __has_include_next(<socket.h>)
#include_next <socket.h>
#elif !defined GUARDIAN_SOCKET_H_
#define GUARDIAN_SOCKET_H_

#include <errno.h>
#include <sys/socket.h>

/* For send_nw, which writes before its buffer. */
struct send_nw_str {
  short nb_sent;
  char nb_data[1];
};

#define GUARDIAN_SOCKET_NAMES_
#pragma push_macro("GUARDIAN_SECTIONS")
#undef GUARDIAN_SECTIONS
#define GUARDIAN_SECTIONS
#include <cextdecs.h>
#undef GUARDIAN_SECTIONS
#pragma pop_macro("GUARDIAN_SECTIONS")
#undef GUARDIAN_SOCKET_NAMES_

#endif
