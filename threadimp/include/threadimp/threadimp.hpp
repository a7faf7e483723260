// The C++ API. Each part is its own reference, and may be included alone.
//
// A swapped thread's locals are at their addresses only while it runs, so capture by value. Every
// class here that threads share is a handle to the heap, and its copies name one object.
//
// The first use on a kernel thread calls Thread_Module_Init, unless the program has. `main` may
// make any call that waits, and threads run meanwhile. Failures throw std::system_error.

#ifndef THREADIMP_THREADIMP_HPP_
#define THREADIMP_THREADIMP_HPP_

#include <threadimp.h>

#include <threadimp/blocking.hpp>
#include <threadimp/channel.hpp>
#include <threadimp/cores.hpp>
#include <threadimp/file.hpp>
#include <threadimp/io.hpp>
#include <threadimp/scope.hpp>
#include <threadimp/select.hpp>
#include <threadimp/signal.hpp>
#include <threadimp/stream.hpp>
#include <threadimp/sync.hpp>
#include <threadimp/thread.hpp>
#include <threadimp/wait.hpp>
#include <threadimp/worker_pool.hpp>

#endif  // THREADIMP_THREADIMP_HPP_
