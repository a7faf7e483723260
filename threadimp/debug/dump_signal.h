#ifndef THREADIMP_DEBUG_DUMP_SIGNAL_H_
#define THREADIMP_DEBUG_DUMP_SIGNAL_H_

namespace threadimp::debug {

// Makes a new scheduler answer the dump signal, if GTHREAD_DUMP or an earlier call has named one.
// False if out of memory.
bool listen_for_dumps_if_asked();
void stop_listening_for_dumps();

}  // namespace threadimp::debug

#endif  // THREADIMP_DEBUG_DUMP_SIGNAL_H_
