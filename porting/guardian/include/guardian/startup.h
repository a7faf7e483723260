/* The startup, ASSIGN and PARAM messages, and the C library's functions that give them.
 * Under nonstop-cc, <stdlib.h> includes this.
 *
 * Text is padded with blanks, and file names are in the internal form. A program that was started
 * from a shell gets messages that are made from its arguments and environment. */

#ifndef GUARDIAN_STARTUP_H_
#define GUARDIAN_STARTUP_H_

#pragma pack(push, 2)

typedef union Guardian_Internal_Name_ {
  char whole[24];
  struct {
    char volume[8];
    char subvolume[8];
    char file[8];
  } parts;
} Guardian_Internal_Name_;

typedef struct startup_msg_type {
  short msg_code; /* -1 */
  union {
    char whole[16];
    struct {
      char volume[8];
      char subvolume[8];
    } parts;
  } defaults;
  Guardian_Internal_Name_ infile;
  Guardian_Internal_Name_ outfile;
  char param[530]; /* The command line after the program's name, and one or two nulls */
} startup_msg_type;

typedef struct assign_msg_type {
  short msg_code; /* -2 */
  struct {
    char prognamelen;
    char progname[31];
    char filenamelen;
    char filename[31];
  } logical_unit_name;
  unsigned int field_mask; /* From 0x80000000 down, which of the fields below were given */
  Guardian_Internal_Name_ filename;
  short primary_extent;
  short secondary_extent;
  short file_code;
  short exclusion_spec;
  short access_spec;
  short record_size;
  short block_size;
} assign_msg_type;

typedef struct param_msg_type {
  short msg_code; /* -3 */
  short num_params;
  char parameters[1024]; /* For each: a length byte, the name, a length byte, the value */
} param_msg_type;

#pragma pack(pop)

#ifdef __cplusplus
extern "C" {
#endif

/* These four return 0, or -1 if there is no such message. Lengths are bytes, and may be NULL. */
short get_startup_msg(startup_msg_type* message, short* length);
short get_param_msg(param_msg_type* message, short* length);
short get_assign_msg(short ordinal, assign_msg_type* message); /* From 1 */
short get_assign_msg_by_name(const char* name, assign_msg_type* message);

/* How many ASSIGN messages there are. */
short get_max_assign_msg_ordinal(void);

/* Stores a PARAM's value and a null, in at most `max` bytes. Returns the length of the whole
 * value, or -1 if there is no such PARAM. */
short get_param_by_name(const char* name, char* value, short max);

#ifdef __cplusplus
}
#endif

#endif /* GUARDIAN_STARTUP_H_ */
