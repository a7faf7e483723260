// The assembly that switches no thread, and calls nothing else in the library.

#include "gthread/arch/aarch64/copy.inc"
#include "gthread/arch/aarch64/function.inc"

        .text

// (x0 = to, x1 = from, x2 = bytes)
        .hidden gthread_copy_frames
function gthread_copy_frames
        mov     x10, x0
        mov     x11, x1
        mov     x9, x2
        copy
        ret
end gthread_copy_frames

// (x0 = function, x1 = argument, x2 = stack_top)
        .hidden gthread_call_on_stack
function gthread_call_on_stack
        open_frame 16
        .cfi_def_cfa_register x29
        and     sp, x2, #-16
        mov     x9, x0
        mov     x0, x1
        blr     x9
        mov     sp, x29
        .cfi_def_cfa_register sp
        close_frame 16
        ret
end gthread_call_on_stack
