/* What a resident program and its host know of each other. It is compiled into users' objects, so
 * fields may be added at the end but never changed. */

#ifndef THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_
#define THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define RESIDENT_MARKER 0x52657301 /* "Res", then this layout's number */

struct option;
struct ThreadImp;
struct Thread_Options;

typedef void Resident_Thread_Proc(intptr_t, intptr_t, intptr_t);

typedef int Resident_Option_Parser(int, char* const*, const char*, const struct option*, int*);

/* The C library's, which a program cannot name since it has its own. */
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
  /* fclose, which only flushes a stream that the host has lent. */
  int (*close_stream)(FILE*);
  struct Resident_Getopt options;
};

struct Resident_Program {
  uint32_t marker;
  char* data_start;
  char* data_end;
  /* Runs main, with `streams` as stdin, stdout and stderr. It never returns. */
  void (*start)(const struct Resident_Host* host, FILE* const* streams, int argc, char** argv);
};

#endif /* THREADIMP_PERSONALITY_RESIDENT_LINKING_INTERFACE_H_ */
