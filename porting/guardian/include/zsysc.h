/* Guardian's constants, and the layouts of its system messages and receive-info.
 *
 * The structures are aligned to 2 bytes, as on NonStop, but are in this machine's byte order. */

#ifndef GUARDIAN_ZSYSC_H_
#define GUARDIAN_ZSYSC_H_

#include <stdint.h>

/* ---- Lengths, in bytes but for _WLEN ---- */

#define ZSYS_VAL_LEN_PROCESSNAME 6
#define ZSYS_VAL_LEN_SYSTEMNAME 8
#define ZSYS_VAL_LEN_PROCESSDESCR 33
#define ZSYS_VAL_LEN_FILENAME 47
#define ZSYS_VAL_PHANDLE_WLEN 10
#define ZSYS_VAL_SMSG_LEN 250
#define ZSYS_VAL_SMSG_WLEN 125

/* ---- FILE_OPEN_ ---- */

#define ZSYS_VAL_OPENACC_READWRITE 0
#define ZSYS_VAL_OPENACC_READONLY 1
#define ZSYS_VAL_OPENACC_WRITEONLY 2

#define ZSYS_VAL_OPENEXCL_SHARED 0
#define ZSYS_VAL_OPENEXCL_EXCLUSIVE 1
#define ZSYS_VAL_OPENEXCL_PROTECTED 3

#define ZSYS_VAL_OPENOPT_NOWAITOPEN 16384
#define ZSYS_VAL_OPENOPT_NOTRANS 8
#define ZSYS_VAL_OPENOPT_LOCALESUPPORT 4
#define ZSYS_VAL_OPENOPT_OLDFMTSYSMSG 2
#define ZSYS_VAL_OPENOPT_NOSYSTEMMSGS 1

#define ZSYS_VAL_AWAITIOTAG_OPEN (-30)

/* ---- z_iotype ---- */

#define ZSYS_VAL_RCV_IOTYPE_SYSTEMMSG 0
#define ZSYS_VAL_RCV_IOTYPE_WRITE 1
#define ZSYS_VAL_RCV_IOTYPE_READ 2
#define ZSYS_VAL_RCV_IOTYPE_WRITEREAD 3

/* ---- System messages that are delivered here ---- */

#define ZSYS_VAL_SMSG_TIMESIGNAL (-22)
#define ZSYS_VAL_SMSG_SETMODE (-33)
#define ZSYS_VAL_SMSG_QMSGCANCELLED (-38)
#define ZSYS_VAL_SMSG_OPEN (-103)
#define ZSYS_VAL_SMSG_CLOSE (-104)

/* ---- Those that never are, but that servers switch on ---- */

#define ZSYS_VAL_SMSG_CPUDOWN (-2)
#define ZSYS_VAL_SMSG_CPUUP (-3)
#define ZSYS_VAL_SMSG_SETTIME (-10)
#define ZSYS_VAL_SMSG_POWERON (-11)
#define ZSYS_VAL_SMSG_MSGMISSED (-13)
#define ZSYS_VAL_SMSG_PROCTIMESIG (-26)
#define ZSYS_VAL_SMSG_CONTROL (-32)
#define ZSYS_VAL_SMSG_RESETSYNC (-34)
#define ZSYS_VAL_SMSG_CONTROLBUF (-35)
#define ZSYS_VAL_SMSG_SETPARAM (-37)
#define ZSYS_VAL_SMSG_REMOTECPUDOWN (-100)
#define ZSYS_VAL_SMSG_PROCDEATH (-101)
#define ZSYS_VAL_SMSG_PROCCREATE (-102)
#define ZSYS_VAL_SMSG_BREAK (-105)
#define ZSYS_VAL_SMSG_DEVINFO (-106)
#define ZSYS_VAL_SMSG_NODEDOWN (-110)
#define ZSYS_VAL_SMSG_NODEUP (-111)
#define ZSYS_VAL_SMSG_REMOTECPUUP (-113)

/* ---- Results of the POOL_ calls ---- */

#define ZSYS_VAL_POOL_OK 0
#define ZSYS_VAL_POOL_PARAMETER 2
#define ZSYS_VAL_POOL_BOUNDS 3
#define ZSYS_VAL_POOL_INVALIDSIZE 4
#define ZSYS_VAL_POOL_POINTERALIGN 5
#define ZSYS_VAL_POOL_INVALIDALIGN 6
#define ZSYS_VAL_POOL_BADHEADER 9
#define ZSYS_VAL_POOL_NOSPACE 10
#define ZSYS_VAL_POOL_BADSPACE 11

#define ZSYS_VAL_NIL_ADDRESS (-262144) /* 0xFFFC0000 */
#define ZSYS_VAL_NULL_ADDRESS ZSYS_VAL_NIL_ADDRESS

/* Programs lay these over arrays of short or char, and the other way about. */
#define GUARDIAN_OVERLAY_ __attribute__((__may_alias__))

#pragma pack(push, 2)

/* Opaque. Equal handles mean the same process; the null handle is -1 in every word. */
typedef struct GUARDIAN_OVERLAY_ zsys_ddl_phandle_def {
  short z_word[ZSYS_VAL_PHANDLE_WLEN];
} zsys_ddl_phandle_def;

/* ---- Receive-info. An open is identified by z_sender and z_filenum. ---- */

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_receiveinformation_def {
  short z_iotype;
  unsigned short z_maxreplycount;
  short z_messagetag; /* -1 after READX */
  short z_filenum;    /* The sender's; -1 if the message belongs to no open */
  uint32_t z_syncid;  /* 0 for the open, 1 for its first request */
  zsys_ddl_phandle_def z_sender;
  short z_openlabel; /* From the reply to the open, or -1 */
} zsys_ddl_receiveinformation_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_recvinformation2_def {
  short z_iotype;
  short z_filenum;
  short z_messagetag;
  short z_openlabel;
  int32_t z_maxreplycount;
  uint32_t z_syncid;
  zsys_ddl_phandle_def z_sender;
  short z_dialoginfo; /* Always 0 */
} zsys_ddl_recvinformation2_def;

/* ---- System messages ---- */

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_timesignal_def {
  short z_msgnumber;
  short z_parm1;
  int32_t z_parm2;
} zsys_ddl_smsg_timesignal_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_qmsgcancelled_def {
  short z_msgnumber;
  short z_tag; /* The message tag of the cancelled request, which still needs its reply */
} zsys_ddl_smsg_qmsgcancelled_def;

/* The reply may be three words: -33, and the two last_params. */
typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_setmode_def {
  short z_msgnumber;
  short z_function;
  short z_flags; /* Which were given: 4 param1, 2 param2, 1 last_params */
  short z_param1;
  short z_param2;
} zsys_ddl_smsg_setmode_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_open_def {
  union {
    short z_msgnumber;
  } u_z_msgnumber;
  short z_accessmode;
  short z_exclusionmode;
  short z_nowait;
  short z_syncdepth;
  short z_options;
  short z_paid; /* The low 16 bits of the Linux user id, as is z_craid */
  short z_flags;
  zsys_ddl_phandle_def z_primary;
  short z_qualifier_len;
  struct {
    short zoffset; /* Bytes from the start of the message */
    short zlen;
  } z_opener_name; /* \LINUX.$NAME:sequence; empty if the opener has no name */
  short z_primary_fnum;
  short z_craid;
  struct {
    short zoffset;
    short zlen;
  } z_hometerm_name; /* Always empty */
  short z_reserved[5];
  union {
    char z_qualifier[17];
    char z_data[102];
  } u_z_data;
} zsys_ddl_smsg_open_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_open_reply_def {
  short z_msgnumber;
  short z_openid; /* Becomes z_openlabel */
} zsys_ddl_smsg_open_reply_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_close_def {
  short z_msgnumber;
  short z_tapedisposition;
} zsys_ddl_smsg_close_def;

typedef struct GUARDIAN_OVERLAY_ zsys_ddl_smsg_def {
  union {
    short z_msgnumber[ZSYS_VAL_SMSG_WLEN];
    zsys_ddl_smsg_timesignal_def z_timesignal;
    zsys_ddl_smsg_qmsgcancelled_def z_qmsgcancelled;
    zsys_ddl_smsg_setmode_def z_setmode;
    zsys_ddl_smsg_open_def z_open;
    zsys_ddl_smsg_open_reply_def z_open_reply;
    zsys_ddl_smsg_close_def z_close;
  } u_z_msg;
} zsys_ddl_smsg_def;

#pragma pack(pop)

#undef GUARDIAN_OVERLAY_

#endif /* GUARDIAN_ZSYSC_H_ */
