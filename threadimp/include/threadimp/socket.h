/* Sockets. Part of <threadimp.h>; the rules at the top of <threadimp/io.h> hold here too.
 *
 * Descriptors that these calls make are non-blocking and close on exec. */

#ifndef THREADIMP_SOCKET_H_
#define THREADIMP_SOCKET_H_

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the listener non-blocking if it is not, and skips connections that have already failed.
 * After EMFILE, ENFILE, ENOBUFS or ENOMEM the connection stays queued: sleep, and try again. */
int Thread_Accept(int fd, struct sockaddr* address, socklen_t* length, int64_t timeout);

/* After a failed wait the attempt goes on: close the socket, or call again. */
int Thread_Connect(int fd, const struct sockaddr* address, socklen_t length, int64_t timeout);

/* With MSG_DONTWAIT or MSG_ERRQUEUE these fail with EAGAIN instead of waiting. MSG_WAITALL is
 * EINVAL: use Thread_Read_All. */
ssize_t Thread_Send(int fd, const void* buffer, size_t size, int flags, int64_t timeout);
ssize_t Thread_Receive(int fd, void* buffer, size_t size, int flags, int64_t timeout);
ssize_t Thread_Send_To(int fd, const void* buffer, size_t size, int flags,
                       const struct sockaddr* address, socklen_t length, int64_t timeout);
ssize_t Thread_Receive_From(int fd, void* buffer, size_t size, int flags, struct sockaddr* address,
                            socklen_t* length, int64_t timeout);
ssize_t Thread_Send_Message(int fd, const struct msghdr* message, int flags, int64_t timeout);
ssize_t Thread_Receive_Message(int fd, struct msghdr* message, int flags, int64_t timeout);

/* ---- TCP by address ----
 * An address is "127.0.0.1:80", "[::1]:80" or "localhost:80", and anything else is EINVAL, except
 * that Thread_Connect_To takes any "name:80". Connections have TCP_NODELAY set. */

/* Room for any address, with its terminator. */
#define THREAD_ADDRESS_MAX 72

/* Other listeners with this flag may have the same address, and share its connections. */
#define THREAD_LISTEN_SHARED 1

/* Returns a listening socket. With port 0 the system picks one. */
int Thread_Listen(const char* address, unsigned flags);

/* Returns a connected socket. A name is looked up on a helper kernel thread, and each of its
 * addresses is tried, all within the timeout. A name with no address is ENXIO, and a name server
 * that does not answer is EAGAIN. If every address fails, the error is the earliest. */
int Thread_Connect_To(const char* address, int64_t timeout);

/* Write the address of either end of an IP socket. They return 0, or -1 with ENOSPC if `size` is
 * too small, and EAFNOSUPPORT for another kind of socket. */
int Thread_Local_Address(int fd, char* text, size_t size);
int Thread_Peer_Address(int fd, char* text, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* THREADIMP_SOCKET_H_ */
