/* The Guardian calls that a threaded server and its requesters use. C99, or C++11.
 *
 * Call them by their NonStop names, with NonStop's arguments. An optional one, [x] below, may be
 * left off the end, left empty between commas, or be a macro that expands to nothing; omitted is
 * never the same as 0. A missing required one gives error 29.
 *
 *   READUPDATEX(0, buffer, sizeof buffer, &count);
 *   REPLYX(, , , message_tag, 2);
 *
 * A _cc_status call leaves its error number for FILE_GETINFO_; the others return it. A result may
 * point to an integer of any size, or be NULL. Counts are bytes, and times hundredths of a second.
 * Make all file and timer calls from one kernel thread. <guardian.h> has the Linux additions. */

#ifndef GUARDIAN_CEXTDECS_H_
#define GUARDIAN_CEXTDECS_H_

#include <guardian/omissible.h>
#include <stdint.h> /* For __int32_t, too */
#include <tal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Opening and closing ---- */

/* Opens $RECEIVE, as file 0, or a process. All but the first three are optional, and the last four
 * are ignored. The nowait depth is at most 1 for $RECEIVE and 15 for a process; the receive depth
 * is at most 4,047. */
short Guardian_FILE_OPEN_(Guardian_Address name, Guardian_Value length, Guardian_Address filenum,
                          Guardian_Value access, Guardian_Value exclusion,
                          Guardian_Value nowait_depth, Guardian_Value sync_or_receive_depth,
                          Guardian_Value options, Guardian_Value seq_block_buffer_id,
                          Guardian_Value seq_block_buffer_len,
                          Guardian_Address primary_processhandle, Guardian_Value elections);
#define FILE_OPEN_(...)                                                                          \
  Guardian_FILE_OPEN_(GUARDIAN_12_(                                                              \
      GUARDIAN_I_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, \
      GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_I_, GUARDIAN_N_, __VA_ARGS__))

/* (filenum, [tape_disposition]). Cancels the file's operations, and does not wait for the server.
 * */
short Guardian_FILE_CLOSE_(Guardian_Value filenum, Guardian_Value tape_disposition);
#define FILE_CLOSE_(...) Guardian_FILE_CLOSE_(GUARDIAN_2_(GUARDIAN_N_, GUARDIAN_N_, __VA_ARGS__))

/* ---- Reading, writing and replying ----
 * A count is at most 57,344, or 2,097,152 for the XL calls. On a nowait file a call only starts the
 * operation, and a buffer in a swapped thread's frames gives error 22. */

/* (filenum, buffer, read_count, [count_read], [tag]). Takes a message from $RECEIVE, which must be
 * answered. A system message gives CCG, error 6. */
_cc_status Guardian_READUPDATEX(Guardian_Value filenum, Guardian_Address buffer,
                                Guardian_Value read_count, Guardian_Address count_read,
                                Guardian_Value tag);
#define READUPDATEX(...) \
  Guardian_READUPDATEX(  \
      GUARDIAN_5_(GUARDIAN_N_, GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_T_, __VA_ARGS__))
#define READUPDATE(...) READUPDATEX(__VA_ARGS__)

short Guardian_READUPDATEXL(Guardian_Value filenum, Guardian_Address buffer,
                            Guardian_Value read_count, Guardian_Address count_read,
                            Guardian_Value tag);
#define READUPDATEXL(...) \
  Guardian_READUPDATEXL(  \
      GUARDIAN_5_(GUARDIAN_N_, GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_T_, __VA_ARGS__))

/* The same parameters. Takes a message from $RECEIVE that needs no answer, or asks a process for
 * data. */
_cc_status Guardian_READX(Guardian_Value filenum, Guardian_Address buffer,
                          Guardian_Value read_count, Guardian_Address count_read,
                          Guardian_Value tag);
#define READX(...) \
  Guardian_READX(  \
      GUARDIAN_5_(GUARDIAN_N_, GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_T_, __VA_ARGS__))
#define READ(...) READX(__VA_ARGS__)

/* (filenum, buffer, write_count, [count_written], [tag]) */
_cc_status Guardian_WRITEX(Guardian_Value filenum, Guardian_Address buffer,
                           Guardian_Value write_count, Guardian_Address count_written,
                           Guardian_Value tag);
#define WRITEX(...) \
  Guardian_WRITEX(  \
      GUARDIAN_5_(GUARDIAN_N_, GUARDIAN_I_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_T_, __VA_ARGS__))
#define WRITE(...) WRITEX(__VA_ARGS__)

/* (filenum, buffer, write_count, read_count, [count_read], [tag]). The reply overwrites the
 * request. */
_cc_status Guardian_WRITEREADX(Guardian_Value filenum, Guardian_Address buffer,
                               Guardian_Value write_count, Guardian_Value read_count,
                               Guardian_Address count_read, Guardian_Value tag);
#define WRITEREADX(...)                                                                            \
  Guardian_WRITEREADX(GUARDIAN_6_(GUARDIAN_N_, GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_R_, \
                                  GUARDIAN_T_, __VA_ARGS__))
#define WRITEREAD(...) WRITEREADX(__VA_ARGS__)

/* All are optional; message_tag only while one message is unanswered. It never waits, and its
 * errors are those of file 0. */
_cc_status Guardian_REPLYX(Guardian_Address buffer, Guardian_Value write_count,
                           Guardian_Address count_written, Guardian_Value message_tag,
                           Guardian_Value error_return);
#define REPLYX(...) \
  Guardian_REPLYX(  \
      GUARDIAN_5_(GUARDIAN_I_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_N_, GUARDIAN_N_, __VA_ARGS__))
#define REPLY(...) REPLYX(__VA_ARGS__)

short Guardian_REPLYXL(Guardian_Address buffer, Guardian_Value write_count,
                       Guardian_Address count_written, Guardian_Value message_tag,
                       Guardian_Value error_return);
#define REPLYXL(...) \
  Guardian_REPLYXL(  \
      GUARDIAN_5_(GUARDIAN_I_, GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_N_, GUARDIAN_N_, __VA_ARGS__))

/* Limits the requests outstanding to this process (action 0) or from it (1) to a value of 1 to
 * 4,095. One more gives error 30. */
short Guardian_CONTROLMESSAGESYSTEM(Guardian_Value action, Guardian_Value value);
#define CONTROLMESSAGESYSTEM(...) \
  Guardian_CONTROLMESSAGESYSTEM(GUARDIAN_2_(GUARDIAN_N_, GUARDIAN_N_, __VA_ARGS__))

/* ---- Completing and cancelling ---- */

/* Completes one nowait operation of *filenum, or of any file if that is -1. The rest are optional.
 * A timelimit of 0 polls, and -1 or none waits for ever; if a positive one expires on a named file,
 * its oldest operation is cancelled. If the address or tag does not fit the variable given for it,
 * the error is 22 and the operation stays outstanding. */
_cc_status Guardian_AWAITIOX(Guardian_Address filenum, Guardian_Address buffer_addr,
                             Guardian_Address count, Guardian_Address tag, Guardian_Value timelimit,
                             Guardian_Address segment_id);
#define AWAITIOX(...)                                                                            \
  Guardian_AWAITIOX(GUARDIAN_6_(GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_N_, \
                                GUARDIAN_R_, __VA_ARGS__))

/* These two also complete READUPDATEXL. */
short Guardian_AWAITIOXL(Guardian_Address filenum, Guardian_Address buffer_addr,
                         Guardian_Address count, Guardian_Address tag, Guardian_Value timelimit,
                         Guardian_Address segment_id);
#define AWAITIOXL(...)                                                                            \
  Guardian_AWAITIOXL(GUARDIAN_6_(GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_N_, \
                                 GUARDIAN_R_, __VA_ARGS__))

short Guardian_FILE_AWAITIO64_(Guardian_Address filenum, Guardian_Address buffer_addr,
                               Guardian_Address count, Guardian_Address tag,
                               Guardian_Value timelimit, Guardian_Address segment_id);
#define FILE_AWAITIO64_(...)                                                               \
  Guardian_FILE_AWAITIO64_(GUARDIAN_6_(GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_R_, \
                                       GUARDIAN_N_, GUARDIAN_R_, __VA_ARGS__))

/* Cancels the file's oldest operation. */
_cc_status Guardian_CANCEL(Guardian_Value filenum);
#define CANCEL(...) Guardian_CANCEL(GUARDIAN_1_(GUARDIAN_N_, __VA_ARGS__))

/* (filenum, [tag]). Cancels the oldest operation with that tag; with none, or 0, the oldest of all.
 * */
_cc_status Guardian_CANCELREQ(Guardian_Value filenum, Guardian_Value tag);
#define CANCELREQ(...) Guardian_CANCELREQ(GUARDIAN_2_(GUARDIAN_N_, GUARDIAN_T_, __VA_ARGS__))

short Guardian_CANCELREQL(Guardian_Value filenum, Guardian_Value tag);
#define CANCELREQL(...) Guardian_CANCELREQL(GUARDIAN_2_(GUARDIAN_N_, GUARDIAN_T_, __VA_ARGS__))

/* ([message_tag]). 1 if that message, or the latest, was cancelled; 0 if not; -1 if it is not
 * pending. */
short Guardian_MESSAGESTATUS(Guardian_Value message_tag);
#define MESSAGESTATUS(...) Guardian_MESSAGESTATUS(GUARDIAN_1_(GUARDIAN_N_, __VA_ARGS__))

/* (filenum, function, [param1], [param2], [last_params]). Function 30: complete in any order. For
 * $RECEIVE, 36: order by priority, and 80 with the value 4: report cancellations. Any other
 * function of a process goes to it as message -33. */
_cc_status Guardian_SETMODE(Guardian_Value filenum, Guardian_Value function, Guardian_Value param1,
                            Guardian_Value param2, Guardian_Address last_params);
#define SETMODE(...) \
  Guardian_SETMODE(  \
      GUARDIAN_5_(GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_B_, __VA_ARGS__))

/* ---- Information ---- */

/* All but filenum are optional; the three for the name go together. File -1 has the latest error
 * that belongs to no open file. */
short Guardian_FILE_GETINFO_(Guardian_Value filenum, Guardian_Address last_error,
                             Guardian_Address filename, Guardian_Value maxlen,
                             Guardian_Address filename_length, Guardian_Address type_info,
                             Guardian_Address flags);
#define FILE_GETINFO_(...)                                                               \
  Guardian_FILE_GETINFO_(GUARDIAN_7_(GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_B_, GUARDIAN_N_, \
                                     GUARDIAN_R_, GUARDIAN_B_, GUARDIAN_R_, __VA_ARGS__))

/* (receive_info, [dialog_info]). Describes the latest message read, in 17 words: see <zsysc.h>. */
short Guardian_FILE_GETRECEIVEINFO_(Guardian_Address receive_info, Guardian_Address dialog_info);
#define FILE_GETRECEIVEINFO_(...) \
  Guardian_FILE_GETRECEIVEINFO_(GUARDIAN_2_(GUARDIAN_B_, GUARDIAN_R_, __VA_ARGS__))

/* The same, in 19 words. */
short Guardian_FILE_GETRECEIVEINFOL_(Guardian_Address receive_info2);
#define FILE_GETRECEIVEINFOL_(...) \
  Guardian_FILE_GETRECEIVEINFOL_(GUARDIAN_1_(GUARDIAN_B_, __VA_ARGS__))

/* ---- Time, and stopping ---- */

/* (timeout, [param1], [param2], [tag]). Queues message -22 on $RECEIVE after the timeout. CCG: the
 * timeout is not positive. CCL: 32,767 timers are set, or param2 does not fit 32 bits. */
_cc_status Guardian_SIGNALTIMEOUT(Guardian_Value timeout, Guardian_Value param1,
                                  Guardian_Value param2, Guardian_Address tag);
#define SIGNALTIMEOUT(...) \
  Guardian_SIGNALTIMEOUT(  \
      GUARDIAN_4_(GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_T_, GUARDIAN_R_, __VA_ARGS__))

/* Cancels a timer whose message has not been read, or all of them for -1. CCG for any other tag. */
_cc_status Guardian_CANCELTIMEOUT(Guardian_Value tag);
#define CANCELTIMEOUT(...) Guardian_CANCELTIMEOUT(GUARDIAN_1_(GUARDIAN_N_, __VA_ARGS__))

/* Both stop the whole process, unless Guardian_Park_Threads has been called. */
void DELAY(int32_t centiseconds);
void PROCESS_DELAY_(long long microseconds);

/* All are optional. In microseconds: type 0 now, 1 and 2 the time of boot, 3 the time since. */
long long Guardian_JULIANTIMESTAMP(Guardian_Value type, Guardian_Address tuid,
                                   Guardian_Address error, Guardian_Value node);
#define JULIANTIMESTAMP(...) \
  Guardian_JULIANTIMESTAMP(  \
      GUARDIAN_4_(GUARDIAN_N_, GUARDIAN_R_, GUARDIAN_R_, GUARDIAN_N_, __VA_ARGS__))

/* All are optional. With no handle it writes the text to stderr and exits with the completion code,
 * or 255 if that is more. With a handle from receive-info it kills that process. */
short Guardian_PROCESS_STOP_(Guardian_Address processhandle, Guardian_Value specifier,
                             Guardian_Value options, Guardian_Value completion_code,
                             Guardian_Value termination_info, Guardian_Address spi_ssid,
                             Guardian_Address text, Guardian_Value length);
#define PROCESS_STOP_(...)                                                               \
  Guardian_PROCESS_STOP_(GUARDIAN_8_(GUARDIAN_I_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, \
                                     GUARDIAN_N_, GUARDIAN_I_, GUARDIAN_I_, GUARDIAN_N_, \
                                     __VA_ARGS__))

/* ---- Memory pools ----
 * The results are 32-bit addresses, so a pool must lie below 2 GiB (see <guardian.h>); one that
 * does not is refused as out of bounds. Failure is not a null pointer. */

/* pool_head is 19 words. The result is 0; 1 or 2 if the head or the pool is out of bounds; 3 for a
 * bad size; 4 if they overlap; 5 or 6 if the head or the pool is at an odd address. */
short DEFINEPOOL(void* pool_head, void* pool, int32_t pool_size);

/* An address, or -1. Guardian_Getpool_Status has its condition code. */
int32_t GETPOOL(void* pool_head, int32_t block_size);
_cc_status PUTPOOL(void* pool_head, void* block);

/* (pool, pool_size, [alignment], [priv_only]). The results of these three are ZSYS_VAL_POOL_ codes.
 * */
short Guardian_POOL_DEFINE_(Guardian_Address pool, Guardian_Value pool_size,
                            Guardian_Value alignment, Guardian_Value priv_only);
#define POOL_DEFINE_(...) \
  Guardian_POOL_DEFINE_(  \
      GUARDIAN_4_(GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_N_, GUARDIAN_N_, __VA_ARGS__))

/* (pool, block_size, [error]). An address, or ZSYS_VAL_NIL_ADDRESS. */
int32_t Guardian_POOL_GETSPACE_(Guardian_Address pool, Guardian_Value block_size,
                                Guardian_Address error);
#define POOL_GETSPACE_(...) \
  Guardian_POOL_GETSPACE_(GUARDIAN_3_(GUARDIAN_B_, GUARDIAN_N_, GUARDIAN_R_, __VA_ARGS__))

short Guardian_POOL_PUTSPACE_(Guardian_Address pool, Guardian_Address block);
#define POOL_PUTSPACE_(...) \
  Guardian_POOL_PUTSPACE_(GUARDIAN_2_(GUARDIAN_B_, GUARDIAN_B_, __VA_ARGS__))

#ifdef __cplusplus
}
#endif

#endif /* GUARDIAN_CEXTDECS_H_ */
