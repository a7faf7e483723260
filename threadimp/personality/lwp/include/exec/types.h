/* The Amiga's basic types, with their widths there. A pointer does not fit a LONG here. */

#ifndef AMIGA_EXEC_TYPES_H_
#define AMIGA_EXEC_TYPES_H_

#include <stddef.h>
#include <stdint.h>

#define GLOBAL extern
#define IMPORT extern
#define STATIC static
#ifdef __cplusplus
#define REGISTER
#else
#define REGISTER register
#endif

#ifndef CONST
#define CONST const
#endif
#ifndef VOLATILE
#define VOLATILE volatile
#endif
#ifndef VOID
#define VOID void
#endif
#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

/* Functions of any parameters, as C was written then. */
#pragma GCC diagnostic push
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#endif
typedef long (*LWP_Long_Function)();
typedef void (*LWP_Void_Function)();
#pragma GCC diagnostic pop

typedef void* APTR;
typedef int32_t LONG;
typedef uint32_t ULONG;
typedef int16_t WORD;
typedef uint16_t UWORD;
typedef int16_t SHORT;
typedef uint16_t USHORT;
typedef int16_t BOOL;
typedef int8_t BYTE;
typedef uint8_t UBYTE;
typedef unsigned char TEXT;
typedef unsigned char* STRPTR;
typedef const char* CONST_STRPTR; /* Plain char, as string literals and names have. */
typedef const void* CONST_APTR;
typedef long BPTR; /* An address divided by four: see <dos/dos.h>. */

#endif /* AMIGA_EXEC_TYPES_H_ */
