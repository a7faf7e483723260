/* The parameters of PROCESS_LAUNCH_. Start from the defaults:
 *
 *   process_launch_parms_def parms = P_L_DEFAULT_PARMS_;
 *
 * It is larger than NonStop's 96 bytes, since its pointers have 64 bits. */

#ifndef GUARDIAN_DLAUNCH_H_
#define GUARDIAN_DLAUNCH_H_

#include <tnsint.h>

#pragma pack(push, 2)

typedef struct process_launch_parms_ {
  short version;
  short length; /* Of this structure, in bytes */
  char* program_name;
  int32_t program_name_len;
  char* library_name;
  int32_t library_name_len;
  char* swapfile_name;
  int32_t swapfile_name_len;
  char* extswapfile_name;
  int32_t extswapfile_name_len;
  char* process_name;
  int32_t process_name_len;
  char* hometerm_name;
  int32_t hometerm_name_len;
  char* defines;
  int32_t defines_len;
  int32_t nowait_tag; /* -1 to wait */
  int32_t pfs_size;
  int32_t mainstack_max;
  int32_t heap_max;
  int32_t space_guarantee;
  int32_t create_options;
  short name_options;
  short debug_options;
  short priority; /* In these four, -1 asks for the default */
  short cpu;
  short memory_pages;
  short jobid;
} process_launch_parms_def;

#pragma pack(pop)

#define P_L_DEFAULT_PARMS_               \
  {1,  sizeof(process_launch_parms_def), \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   -1, 0,                                \
   0,  0,                                \
   0,  0,                                \
   0,  0,                                \
   -1, -1,                               \
   -1, -1}

#endif /* GUARDIAN_DLAUNCH_H_ */
