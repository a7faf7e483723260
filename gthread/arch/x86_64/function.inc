// The start and end of a global function with unwind information.

.macro function name, alignment=4
        .p2align \alignment
        .globl  \name
        .type   \name, @function
\name:
        .cfi_startproc
.endm

.macro end name
        .cfi_endproc
        .size   \name, . - \name
.endm
