// The functions that the hooks hide.

#ifndef THREADIMP_HOOKS_ORIGINALS_H_
#define THREADIMP_HOOKS_ORIGINALS_H_

#include <netdb.h>
#include <sys/epoll.h>

#include <csignal>
#include <ctime>

#include "threadimp/poller/sys.h"

namespace threadimp::hooks {

// Points all of threadimp::sys, and the two below, past the hooks.
void find_originals();

extern decltype(&::getaddrinfo) original_getaddrinfo;
extern int (*original_epoll_pwait2)(int, epoll_event*, int, const timespec*, const sigset_t*);

}  // namespace threadimp::hooks

#endif  // THREADIMP_HOOKS_ORIGINALS_H_
