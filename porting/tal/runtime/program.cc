// Starts a program that has TAL in it, with every address that TAL may keep below 2 GiB.
//
// The link wraps main, so that this holds when main is in C too. Such a program may go on to set up
// the same things itself, so those two calls are wrapped as well.

#include <cextdecs.h>
#include <guardian.h>
#include <malloc.h>
#include <tal/procedures.h>
#include <tal/routines.h>
#include <threadimp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "porting/tal/runtime/data_stack.h"

using Main = int (*)(int, char**);

extern "C" {
[[gnu::weak]] extern const char tal_is_linked;
int __real_main(int argc, char** argv, char** environment);
int __real_Guardian_Run_32(Main program, int argc, char** argv);
int __real_Thread_Module_Init(const Thread_Module_Options* options);
}

namespace tal {

namespace internal {
// Linked only with old TAL.
[[gnu::weak]] void start_data_stack();  // NOLINT(readability-redundant-declaration)
}  // namespace internal

namespace {

bool is_started = false;
bool init_is_unclaimed = false;

int start(int argc, char** argv) {
  is_started = init_is_unclaimed = true;
  // Large blocks too then come from the heap that follows the program, which is low.
  mallopt(M_MMAP_MAX, 0);
  if (internal::start_data_stack != nullptr) internal::start_data_stack();
  return __real_main(argc, argv, environ);
}

}  // namespace

int run_program(Procedure main_procedure) {
  Indirect<void>{main_procedure}(Given{0});
  return 0;
}

void stop_process() { std::exit(0); }

Fixed<0> $READCLOCK() { return JULIANTIMESTAMP(); }

}  // namespace tal

extern "C" int tal_run_main(int argc, char** argv) {
  return &tal_is_linked == nullptr ? __real_main(argc, argv, environ)
                                   : __real_Guardian_Run_32(tal::start, argc, argv);
}

// Weak, since nonstop-cc links one of its own, which makes the same call.
extern "C" [[gnu::weak]] int __wrap_main(int argc, char** argv) { return tal_run_main(argc, argv); }

extern "C" int __wrap_Guardian_Run_32(Main program, int argc, char** argv) {
  return tal::is_started ? program(argc, argv) : __real_Guardian_Run_32(program, argc, argv);
}

extern "C" int __wrap_Thread_Module_Init(const Thread_Module_Options* options) {
  const int error = __real_Thread_Module_Init(options);
  return error == EALREADY && std::exchange(tal::init_is_unclaimed, false) ? 0 : error;
}
