/* The records and messages of the order-entry application. Binary numbers are big-endian, as they
 * are in TAL and on NonStop, so C converts each with htonl and its kin. Money is in cents. */

#ifndef ORDERS_H_
#define ORDERS_H_

/* clang-format off */
#include <stdioh> nolist
#include <stdlibh> nolist
#include <stringh> nolist
#include <inh> nolist
#include <tal.h> nolist
#include <derror.h> nolist
#include <zsysc> nolist
#include <cextdecs> nolist
/* clang-format on */

/* The file ORDERS. An order is also the request to both classes, and their reply. */
#pragma fieldalign shared2 order
typedef struct order {
  unsigned int number; /* The primary key */
  char part[8];        /* The alternate key "PT" */
  char customer[8];
  unsigned short quantity;
  unsigned int cost; /* Filled in by STOCK. 0 if the order is refused */
} order_def;

#define PART_KEY ('P' << 8 | 'T')

/* The files PARTS and CUSTOMER are text, so that FUP can load and print them. */
#define TEXT_RECORD 40
#define NAME_BYTES 8

/* Abends unless the error is 0. */
static void check(int error, const char* what) {
  char text[80];
  if (error == FEOK) return;
  PROCESS_STOP_(, , 1, , , , text, (short)sprintf(text, "%s: error %d", what, error));
}

static short last_error(short file) {
  short error;
  FILE_GETINFO_(file, &error);
  return error;
}

static short open_file(const char* name, short nowait_depth, short depth) {
  short file;
  check(FILE_OPEN_(name, (short)strlen(name), &file, , , nowait_depth, depth), name);
  return file;
}

#endif
