// The ways into and out of a copied frame on AArch64. See ../fork/fork.h.

#include "gthread/arch/aarch64/function.inc"

// CallerState, which fork.cc checks.
#define PC 0  // And sp after it.
#define X29 16
#define X19 24
#define FRAME_BYTES 192

        .text

// (x0 = extra stack, x1 = argument bytes)
function LWP_Fork_Caller
        mov     x9, x30
        mov     x10, sp
        mov     x11, x29
        open_frame FRAME_BYTES
        add     x2, sp, #16
        stp     x9, x10, [x2, #PC]
        str     x11, [x2, #X29]
        preserved stp, x2, X19
        bl      gthread_fork_requested
        close_frame FRAME_BYTES
        ret
end LWP_Fork_Caller

// (x0 = state)
        .hidden gthread_fork_resume
function gthread_fork_resume
        .cfi_undefined x30
        preserved ldp, x0, X19
        ldr     x29, [x0, #X29]
        ldp     x30, x9, [x0, #PC]
        mov     sp, x9
        mov     x0, #0
        ret
end gthread_fork_resume

// The last frame that an unwinder sees in a child.
        .p2align 4
        .type   gthread_fork_base, %function
gthread_fork_base:
        .cfi_startproc
        .cfi_undefined x30
        // Unwinders look up the byte before a return address.
        nop
        .globl  gthread_fork_return
        .hidden gthread_fork_return
gthread_fork_return:
        mov     x29, #0
        bl      gthread_fork_child_returned
        udf     #0
end gthread_fork_base
