/* What a resident program and its host know of each other. It is compiled into users' objects, so
 * fields may be added at the end but never changed. */

#ifndef THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_
#define THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define RESIDENT_MARKER 0x52657301 /* "Res", then this layout's number */

struct option;
struct Resident_Program;
struct ThreadImp;
struct Thread_Options;

typedef void Resident_Thread_Proc(intptr_t, intptr_t, intptr_t);

typedef int Resident_Option_Parser(int, char* const*, const char*, const struct option*, int*);

/* The C library's getopt. */
struct Resident_Getopt {
  int* optind;
  int* opterr;
  int* optopt;
  char** optarg;
  Resident_Option_Parser* getopt_long;
  Resident_Option_Parser* getopt_long_only;
};

struct Resident_Host {
  /* Ends every thread of the calling invocation. */
  void (*end)(int status);
  /* These make a thread that belongs to the calling invocation. */
  struct ThreadImp* (*create_with)(const struct Thread_Options*, Resident_Thread_Proc*, intptr_t,
                                   intptr_t, intptr_t);
  struct ThreadImp* (*create_static)(size_t, Resident_Thread_Proc*, intptr_t, intptr_t, intptr_t);
  /* These two serve only objects that version 0.1 built. The first is fclose, which only flushes a
   * stream that the host has lent. */
  int (*close_stream)(FILE*);
  struct Resident_Getopt options;
  /* Whether the caller is a thread of an invocation of this program. Any code may ask. */
  bool (*is_inside)(const struct Resident_Program*);
  /* Has `clean_up` called once the last thread of the calling invocation ends, however it does. */
  void (*on_end)(void (*clean_up)(void));
  /* Ends the calling thread, unless it is the last of its invocation. */
  void (*end_thread)(void);
  /* Lets other threads run until a child process has ended, and does not collect it. Returns 0, or
   * the error that cut the wait short. */
  int (*await_child)(pid_t);
  /* Collects a child process whenever it ends. */
  void (*abandon_child)(pid_t);
};

struct Resident_Program {
  uint32_t marker;
  char* data_start;
  char* data_end;
  /* Runs main, with `streams` as stdin, stdout and stderr. It never returns. */
  void (*start)(const struct Resident_Host* host, FILE* const* streams, int argc, char** argv);
};

#endif /* THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_ */
