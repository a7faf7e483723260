/* The Rex lightweight process library, on the thread package. See docs/lwp/reference/rex.md.
 *
 * Threads are never preempted. Each priority is a FIFO, and a reschedule runs the head of the
 * highest. Sleepers and I/O handlers are served when no thread of priority 1 or more is ready.
 *
 * Every call but initlp, creats, toq and hoq faults before initlp, and on another kernel thread. */

#ifndef _LWP_H
#define _LWP_H

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

/* Priorities are 0 to 7, and larger runs first. Others are clamped. */
#define MAXPRI 8
#define MAXTPRI 8

/* The default of GTHREAD_REX_LCOUNT, which initlp reads from the environment: serve sleepers and
 * handlers at every so many reschedules as well, or with -1 only when idle. */
#ifndef LCOUNT
#define LCOUNT (-1)
#endif

#define SIGNALS ((1 << (SIGIO - 1)) | (1 << (SIGALRM - 1)))

/* A function with any parameters. */
#pragma GCC diagnostic push
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
#endif
#if defined(__STDC_VERSION__) && __STDC_VERSION__ > 201710L
typedef void* lwp_function_; /* C23 has no such type. */
#else
typedef void (*lwp_function_)();
#endif
#pragma GCC diagnostic pop

#ifdef __cplusplus
extern "C" {
#endif

/* A thread. Its handle stays usable until 1,024 more threads have ended after it. */
struct pcb {
  void* context; /* Its ThreadImp, for <threadimp.h>; NULL once it has ended */
  void* sbtm;    /* The low end of its stack; NULL for main */
  int size;      /* The stack's bytes, with the reserve */
  lwp_function_ entry;
  unsigned dead : 1;
  int pri;
  struct timeval dt; /* Unused */
  int argc;
  char** argv;
  void* envp;
  struct pcb* next; /* For toq and hoq */
};

struct lpq {
  struct pcb *head, *tail;
};

/* One block from malloc: free it when you like. */
struct sem {
  int count;    /* May be assigned to */
  struct lpq q; /* The library's: head is NULL when nobody is queued */
  unsigned long lwp_tickets_[4];
};

/* The running thread is `extern struct pcb *currp;`, which clients declare themselves. */

/* Makes the caller a thread. A second call also destroys the ready threads. NULL if out of
 * memory. */
struct pcb* initlp(int pri);

/* Queues a thread that calls entry(argc, argv, envp), and yields. `size` is a minimum. NULL if out
 * of memory. */
struct pcb* creatp(int pri, lwp_function_ entry, int size, int argc, char** argv, void* envp);

/* Sends the caller to the back of its priority, and reschedules. */
void yieldp(void);

/* Reschedules without queueing the caller, who sleeps until readyp. */
void reschedp(void);

/* Queues a thread that is in reschedp, or the caller (NULL) ahead of its reschedp. It has no effect
 * on any other thread, and never switches. */
void readyp(struct pcb* p);

/* Sets the caller's priority, yields if it went down, and returns the old one. */
int prisetp(int pri);

/* Ends the caller, which may be main. */
void suicidep(void);

/* Ends a thread without switching; the caller itself runs on until its next reschedule. A waiter
 * on a semaphore still uses up one call of signals. */
void destroyp(struct pcb* p);

/* NULL stands for the caller. */
void* getenvp(struct pcb* p);
void setenvp(struct pcb* p, void* envp);

/* The caller's sbtm, cut down to an int, and its size. */
int btmcurrp(void);
int sizecurrp(void);

/* NULL if out of memory. */
struct sem* creats(int count);

/* Decrements the count, and waits if that makes it negative. */
void waits(struct sem* s);

/* Increments the count. If it was negative, readies the oldest waiter, and yields if that has a
 * higher priority. */
void signals(struct sem* s);

/* Sleeps for at least that many microseconds. 0 is a yield. */
void delayp(long usec);

/* Has han(ctx, fd) called whenever input arrives on fd. A handler must not block, and nothing that
 * it calls switches. Returns 0, or -1 and errno. */
int sigioset(int fd, lwp_function_ han, void* ctx);

/* Removes the newest handler of fd. Returns 0, or -1 if there is none. */
int sigioclr(int fd);

/* Append to a queue of the client's own, and take its head or NULL. */
void toq(struct lpq* q, struct pcb* p);
struct pcb* hoq(struct lpq* q);

/* The original's porting interface. There is nothing to port here, and the functions fault. */
typedef long double stkalign_t;
struct siginfo;
#define savep(context) setjmp(context)
#define restorep(context) longjmp(context, 1)
void initp(struct pcb* p, void* sp);
void wrapp(void);
void onalarm(int sig);

#ifdef __cplusplus
}

/* In C++, too, an entry or a handler may have any parameters. */
extern "C++" {
template <typename Function>
inline struct pcb* creatp(int pri, Function* entry, int size, int argc, char** argv, void* envp) {
  return creatp(pri, reinterpret_cast<lwp_function_>(entry), size, argc, argv, envp);
}

template <typename Function>
inline int sigioset(int fd, Function* han, void* ctx) {
  return sigioset(fd, reinterpret_cast<lwp_function_>(han), ctx);
}
}
#endif

#endif /* _LWP_H */
