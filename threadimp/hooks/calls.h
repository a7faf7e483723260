// The calls as a thread makes them. Each is its namesake in libc, except that only the caller
// waits, and that one which succeeds may change errno.

#ifndef THREADIMP_HOOKS_CALLS_H_
#define THREADIMP_HOOKS_CALLS_H_

#include <netdb.h>

#include <csignal>

#include "threadimp/poller/sys.h"

namespace threadimp::hooks {

// transfers.cc
decltype(::read) read;
decltype(::readv) readv;
decltype(::recv) recv;
decltype(::recvfrom) recvfrom;
decltype(::recvmsg) recvmsg;
decltype(::recvmmsg) recvmmsg;
decltype(::write) write;
decltype(::writev) writev;
decltype(::send) send;
decltype(::sendto) sendto;
decltype(::sendmsg) sendmsg;
decltype(::sendmmsg) sendmmsg;

// files.cc. The first two are for what is not a socket.
decltype(::readv) read_file;
decltype(::writev) write_file;
decltype(::sendfile) sendfile;
decltype(::splice) splice;

// connections.cc. The master calls close too.
decltype(::accept4) accept4;
decltype(::connect) connect;
decltype(::close) close;
decltype(::getaddrinfo) getaddrinfo;

// readiness.cc
decltype(::poll) poll;
decltype(::ppoll) ppoll;
decltype(::select) select;
decltype(::pselect) pselect;
decltype(::epoll_wait) epoll_wait;
decltype(::epoll_pwait) epoll_pwait;
int epoll_pwait2(int fd, epoll_event* events, int most, const timespec* timeout,
                 const sigset_t* mask);

// sleeps.cc
decltype(::nanosleep) nanosleep;
decltype(::clock_nanosleep) clock_nanosleep;

// children.cc
decltype(::wait4) wait4;
decltype(::waitpid) waitpid;
decltype(::waitid) waitid;

}  // namespace threadimp::hooks

#endif  // THREADIMP_HOOKS_CALLS_H_
