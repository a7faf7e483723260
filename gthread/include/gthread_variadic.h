/* Part of <gthread.h>. As a system header it may define a variadic macro even in strict C89. */

#ifndef GTHREAD_VARIADIC_H_
#define GTHREAD_VARIADIC_H_

#pragma GCC system_header

#define IF_TNS__(...) GTHREAD_SECOND_OF_(__VA_ARGS__, , )
#define GTHREAD_SECOND_OF_(first, second, ...) second

#endif /* GTHREAD_VARIADIC_H_ */
