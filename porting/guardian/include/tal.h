/* Condition codes, as NonStop C sees them. For TAL's own semantics in C++, see <tal/kit.h>. */

#ifndef GUARDIAN_TAL_H_
#define GUARDIAN_TAL_H_

typedef int _cc_status;

/* Both `cc == CCL`, as in TNS C, and `_status_lt(cc)`, as in native C, work with these values. */
#define CCL (-1) /* Error */
#define CCE 0    /* Success */
#define CCG 1    /* Warning, such as a system message */

#define _status_lt(x) ((x) < 0)
#define _status_le(x) ((x) <= 0)
#define _status_eq(x) ((x) == 0)
#define _status_ge(x) ((x) >= 0)
#define _status_gt(x) ((x) > 0)
#define _status_ne(x) ((x) != 0)

/* There is one size of pointer here. */
#define _near
#define _far
#define _ptr64

#endif /* GUARDIAN_TAL_H_ */
