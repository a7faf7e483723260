/* The thread package: the white paper's Thread^Create and Thread^Dispatch, and all that a server
 * needs around them. This header brings in the whole C API; each part is its own reference.
 *
 * Threads are cooperative: one runs until it waits, yields or ends. Every kernel thread that calls
 * Thread_Module_Init has a scheduler of its own, and its threads and objects stay with it.
 *
 * A swapped thread's locals are at their addresses only while it runs. Never give their address to
 * another thread. The package's own calls are safe with them.
 *
 * Times are microseconds on the monotonic clock, and a negative timeout means none. Every wait may
 * end with ETIMEDOUT, ECANCELED (Thread_Cancel) or EINTR (Thread_Ready). The master may wait too:
 * threads run meanwhile, and if none of them can ever end the wait, its result is EDEADLK.
 *
 * "Faults" means: writes one line to stderr that names the call and the cause, then raises SIGILL.
 */

#ifndef THREADIMP_H_
#define THREADIMP_H_

#include <threadimp/backtrace.h>
#include <threadimp/blocking.h>
#include <threadimp/channel.h>
#include <threadimp/core_channel.h>
#include <threadimp/event.h>
#include <threadimp/inspect.h>
#include <threadimp/io.h>
#include <threadimp/module.h>
#include <threadimp/mutex.h>
#include <threadimp/rwlock.h>
#include <threadimp/select.h>
#include <threadimp/semaphore.h>
#include <threadimp/signal.h>
#include <threadimp/simulation.h>
#include <threadimp/socket.h>
#include <threadimp/thread.h>
#include <threadimp/thread_data.h>
#include <threadimp/time.h>
#include <threadimp/workers.h>

#endif /* THREADIMP_H_ */
