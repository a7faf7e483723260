// The assembly that switches no thread, and calls nothing else in the library.
// Like switch.S, it has no .note.gnu.property.

#include "gthread/arch/x86_64/offsets.h"
#include "gthread/arch/x86_64/function.inc"
// The order matters.
#include "gthread/arch/x86_64/copy.inc"

        .text

// (%rdi = to, %rsi = from, %rdx = bytes)
        .hidden gthread_copy_frames
function gthread_copy_frames
        mov     %rsi, %r8
        mov     %rdx, %rax
        copy_short .Llong
.Lcopied:
        ret
.Llong:
        copy_long .Lcopied
end gthread_copy_frames

// (%rdi = function, %rsi = argument, %rdx = stack_top)
        .hidden gthread_call_on_stack
function gthread_call_on_stack
        push    %rbp
        .cfi_adjust_cfa_offset 8
        .cfi_offset %rbp, -16
        mov     %rsp, %rbp
        .cfi_def_cfa_register %rbp
        and     $-16, %rdx
        mov     %rdx, %rsp
        mov     %rdi, %rax
        mov     %rsi, %rdi
        call    *%rax
        leave
        .cfi_def_cfa %rsp, 8
        .cfi_restore %rbp
        ret
end gthread_call_on_stack

        .section .note.GNU-stack, "", @progbits
