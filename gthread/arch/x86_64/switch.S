// The context switches for x86-64.
//
// A context is the callee-saved registers and the return address of the call that captured it.
// Its stack pointer, StackStart, is the caller's after that call has returned:
//
//     StackOrigin ->  +----------------+
//                     | the thread's   |  StackUsed bytes, a multiple of 16:
//                     | live frames    |  all that is ever copied
//     StackStart  ->  +----------------+
//                     | return address |  kept in the control block instead
//
// A signal may arrive at any instruction. So the stack pointer is always below any frames that
// are still needed, and while the registers belong to no one thread the unwind information says
// that the stack ends here.
//
// This file has no .note.gnu.property: it keeps no shadow stack, and without the note the linker
// will not let a program claim one.

#include "gthread/arch/x86_64/offsets.h"
#include "gthread/arch/x86_64/function.inc"
// The order matters.
#include "gthread/arch/x86_64/copy.inc"

// Captures the caller in the block at %rdi. Leaves its return address in %r9, and in %rax the
// 64-bit value of StackUsed.
.macro capture
        mov     (%rsp), %r9
        lea     8(%rsp), %r8
        mov     CB_STACK_ORIGIN(%rdi), %rax
        mov     %r8, CB_STACK_START(%rdi)
        mov     %r9, CB_RIP(%rdi)
        mov     %rbx, CB_RBX(%rdi)
        mov     %rbp, CB_RBP(%rdi)
        mov     %r12, CB_R12(%rdi)
        mov     %r13, CB_R13(%rdi)
        mov     %r14, CB_R14(%rdi)
        mov     %r15, CB_R15(%rdi)
        sub     %r8, %rax
        mov     %eax, CB_STACK_USED(%rdi)
.endm

// Becomes the thread whose block is at %rsi and whose resume address is in %r8.
.macro become
        .cfi_undefined %rip
        mov     CB_STACK_START(%rsi), %rsp
        mov     CB_RBX(%rsi), %rbx
        mov     CB_RBP(%rsi), %rbp
        mov     CB_R12(%rsi), %r12
        mov     CB_R13(%rsi), %r13
        mov     CB_R14(%rsi), %r14
        mov     CB_R15(%rsi), %r15
        .cfi_def_cfa %rsp, 0
        .cfi_register %rip, %r8
.endm

// Leaves the fast path unless the block is valid and no tool is watching. Clobbers %eax.
.macro unless_plain cb, watched
        mov     gthread_unwatched_marker(%rip), %eax
        cmp     %eax, CB_MARKER(\cb)
        jne     \watched
.endm

.macro back_in_caller
        .cfi_def_cfa %rsp, 8
        .cfi_offset %rip, -8
.endm

        .text

// (%rdi = cb, %rsi = SuspendProc)
function GTHREAD_SETJMP_, 6
        test    %rdi, %rdi
        jz      gthread_fault_setjmp
        unless_plain %rdi, gthread_watched_setjmp
        capture
.Lmeasure:
        movslq  %eax, %r8
        cmp     %rax, %r8
        jne     .Lsaturate
.Lcaptured:
        xor     %eax, %eax
        test    %rsi, %rsi
        jnz     .Lsuspend
        ret
.Lsuspend:
        jmp     *%rsi
.Lsaturate:
        // The origin is unset, or on another stack. Keep the sign.
        sar     $63, %rax
        xor     $0x7fffffff, %eax
        mov     %eax, CB_STACK_USED(%rdi)
        jmp     .Lcaptured
end GTHREAD_SETJMP_

// (%rdi = cb, %esi = val, %rdx = Callee)
function GTHREAD_LONGJMP_, 6
        test    %rdi, %rdi
        jz      gthread_fault_longjmp
        unless_plain %rdi, gthread_watched_longjmp
        mov     CB_RIP(%rdi), %r8
        test    %r8, %r8
        jz      gthread_fault_longjmp
.Ljump:
        .cfi_undefined %rip
        mov     %esi, %eax
        cmp     $1, %eax
        adc     $0, %eax
        mov     %rdi, %rsi
        become
        test    %rdx, %rdx
        jnz     .Lcallee
        jmp     *%r8
.Lcallee:
        push    %r8
        back_in_caller
        sub     $24, %rsp
        .cfi_adjust_cfa_offset 24
        mov     %rax, (%rsp)
        mov     %rsi, 8(%rsp)
        call    *%rdx
        mov     (%rsp), %rax
        mov     8(%rsp), %rsi
        add     $24, %rsp
        .cfi_adjust_cfa_offset -24
        ret
end GTHREAD_LONGJMP_

// (%rdi = cb, %rsi = ResumeProc)
function GTHREAD_SWAPIN_SETUP_
        test    %rdi, %rdi
        jz      gthread_fault_swapin
        test    %rsi, %rsi
        jz      gthread_fault_swapin
        cmpl    $CB_VERSION, CB_MARKER(%rdi)
        jne     gthread_fault_swapin
        cmpq    $0, CB_RIP(%rdi)
        je      gthread_fault_swapin
        testb   $TRAIT_MAIN, CB_TRAITS(%rdi)
        jnz     .Lmake_room
        cmpq    $0, CB_SWAP_AREA(%rdi)
        je      gthread_fault_swapin
.Lmake_room:
        unless_plain %rdi, gthread_watched_swapin
        // Never upwards: ResumeProc may yet want to save the caller's frames.
        mov     CB_STACK_START(%rdi), %rax
        cmp     %rsp, %rax
        cmova   %rsp, %rax
.Lcall_resume_proc:
        .cfi_undefined %rip
        and     $-16, %rax
        mov     %rax, %rsp
        xor     %ebp, %ebp
        call    *%rsi
        call    gthread_fault_resume_returned
end GTHREAD_SWAPIN_SETUP_

// (%rdi = from, %rsi = to, %edx = val, %rcx = swapper)
function GTHREAD_SWITCH_
        unless_plain %rdi, gthread_watched_switch
        testb   $TRAIT_MAIN, CB_TRAITS(%rsi)
        jz      gthread_switch
        // A MainCB with no swap area would pass for a static thread.
        cmpl    $CB_VERSION, CB_MARKER(%rsi)
        jne     gthread_fault_switch
        capture
        jmp     .Lneeds_master_stack
end GTHREAD_SWITCH_

// The same for the package, which has checked `from` on resuming it and marks its MainCB.
        .hidden gthread_switch
function gthread_switch, 6
        unless_plain %rsi, gthread_watched_switch
        capture
.Lchoose_path:
        cmpq    $0, CB_SWAP_AREA(%rsi)
        jne     .Lneeds_master_stack
.Lresume:
        // After a copy in, the stack pointer has already left the caller.
        .cfi_undefined %rip
        mov     CB_RIP(%rsi), %r8
        mov     %edx, %eax
        become
        // Threads that wait at the same place mostly got there by the same calls, and then the
        // CPU's return predictions hold for the new thread too. Otherwise a return is sure to be
        // mispredicted, and a jump is not.
        cmp     %r8, %r9
        jne     .Lelsewhere
        .cfi_remember_state
        push    %r8
        back_in_caller
        ret
.Lelsewhere:
        .cfi_restore_state
        jmp     *%r8

        .p2align 4
.Lneeds_master_stack:
        back_in_caller
        mov     SWAPPER_OCCUPANT(%rcx), %r11
        cmp     %r11, %rsi
        je      .Lresume
        test    %r11, %r11
        jz      .Lno_occupant
.Loccupied:
        movslq  CB_STACK_USED(%r11), %rax
        test    %eax, %eax
        jle     .Lnothing_below
        // One unsigned comparison finds an area that is too small or far too large.
        movslq  CB_STACK_SIZE(%r11), %r10
        lea     SWAP_AREA_SLACK(%rax), %r8
        sub     %rax, %r10
        cmp     %r8, %r10
        ja      .Lresize
.Lcopy_out:
        mov     CB_SWAP_AREA(%r11), %rdi
        cmp     $CB_NO_SWAP_AREA, %rdi
        jbe     .Lresize
        mov     CB_STACK_START(%r11), %r8
        add     %rax, SWAPPER_BYTES_COPIED(%rcx)
        copy_short .Llong_out
.Lvacant:
        mov     CB_SWAP_AREA(%rsi), %r8
        cmp     $CB_NO_SWAP_AREA, %r8
        jbe     .Lto_master
        mov     %rsi, SWAPPER_OCCUPANT(%rcx)
        movslq  CB_STACK_USED(%rsi), %rax
        test    %eax, %eax
        jle     .Lresume
        add     %rax, SWAPPER_BYTES_COPIED(%rcx)
        mov     CB_STACK_START(%rsi), %rdi
        .cfi_undefined %rip
        mov     %rdi, %rsp
        copy_short .Llong_in
        jmp     .Lresume
.Llong_in:
        copy_long .Lresume

.Llong_out:
        back_in_caller
        // The incoming frames are fetched while these go out.
        mov     CB_SWAP_AREA(%rsi), %r11
        cmp     $CB_NO_SWAP_AREA, %r11
        cmovbe  %rdi, %r11
        sub     %rdi, %r11
        copy_long .Lvacant, 1
.Lno_occupant:
        // A master that has gone below the origin is in the way like any swapped thread.
        testb   $TRAIT_MAIN, CB_TRAITS(%rdi)
        jz      .Lvacant
        cmpl    $0, CB_STACK_USED(%rdi)
        jle     .Lvacant
        mov     %rdi, %r11
        mov     %rdi, SWAPPER_OCCUPANT(%rcx)
        jmp     .Loccupied
.Lnothing_below:
        // Only the master may be above the origin. gthread_fit_occupant faults for any other.
        jz      .Lvacant
        testb   $TRAIT_MAIN, CB_TRAITS(%r11)
        jnz     .Lvacant
        jmp     .Lresize
.Lto_master:
        testb   $TRAIT_MAIN, CB_TRAITS(%rsi)
        jz      gthread_fault_switch
        cmpq    $0, CB_RIP(%rsi)
        je      gthread_fault_switch
        movq    $0, SWAPPER_OCCUPANT(%rcx)
        jmp     .Lresume
.Lresize:
        sub     $24, %rsp
        .cfi_adjust_cfa_offset 24
        mov     %rsi, (%rsp)
        mov     %rdx, 8(%rsp)
        mov     %rcx, 16(%rsp)
        mov     %rcx, %rdi
        call    gthread_fit_occupant
        mov     (%rsp), %rsi
        mov     8(%rsp), %rdx
        mov     16(%rsp), %rcx
        add     $24, %rsp
        .cfi_adjust_cfa_offset -24
        mov     (%rsp), %r9
        mov     SWAPPER_OCCUPANT(%rcx), %r11
        movslq  CB_STACK_USED(%r11), %rax
        jmp     .Lcopy_out
end gthread_switch

// Where a new thread is resumed, with %rsi = its block, %rbx = InitialProc, %rbp = FinalProc and
// its first four arguments in %r12 to %r15. It is the last frame that any unwinder sees.
        .p2align 4
        .type   gthread_start, @function
gthread_start:
        .cfi_startproc
        .cfi_undefined %rip
        // Unwinders look up the byte before a return address.
        nop
        .globl  gthread_enter_with_image
        .hidden gthread_enter_with_image
gthread_enter_with_image:
        pop     %r8
        pop     %r9
        .globl  gthread_enter
        .hidden gthread_enter
gthread_enter:
        mov     %rbx, %r11
        mov     %rsi, %rbx
        mov     %r12, %rdi
        mov     %r13, %rsi
        mov     %r14, %rdx
        mov     %r15, %rcx
        mov     %rbp, %r12
        xor     %ebp, %ebp
        xor     %eax, %eax
        call    *%r11
        test    %r12, %r12
        jz      .Lno_way_out
        mov     %rbx, %rdi
        call    *%r12
.Lno_way_out:
        mov     %r12, %rdi
        call    gthread_fault_final_returned
end gthread_start

#include "gthread/arch/x86_64/watched.inc"

        .section .note.GNU-stack, "", @progbits
