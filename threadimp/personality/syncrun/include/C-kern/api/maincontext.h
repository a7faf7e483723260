/* The SyncRun instance that every kernel thread has. */

#ifndef CKERN_API_MAINCONTEXT_H_
#define CKERN_API_MAINCONTEXT_H_

#ifdef __cplusplus
extern "C" {
#endif

/* The calling kernel thread's instance, ready for use. When that kernel thread ends, the instance's
 * memory is released; its threads are not called, and their events and lists are not touched. */
struct syncrun_t* syncrun_maincontext(void);

#ifdef __cplusplus
}
#endif

#endif /* CKERN_API_MAINCONTEXT_H_ */
