// The ways into and out of a copied frame on x86-64. See ../fork/fork.h.

// CallerState, which fork.cc checks.
#define RIP 0
#define RSP 8
#define RBP 16
#define RBX 24
#define R12 32
#define R13 40
#define R14 48
#define R15 56
#define STATE_BYTES 64

        .text

// (%rdi = extra stack, %rsi = argument bytes)
        .p2align 4
        .globl  LWP_Fork_Caller
        .type   LWP_Fork_Caller, @function
LWP_Fork_Caller:
        .cfi_startproc
        mov     (%rsp), %rax
        lea     8(%rsp), %rcx
        sub     $STATE_BYTES + 8, %rsp
        .cfi_adjust_cfa_offset STATE_BYTES + 8
        mov     %rax, RIP(%rsp)
        mov     %rcx, RSP(%rsp)
        mov     %rbp, RBP(%rsp)
        mov     %rbx, RBX(%rsp)
        mov     %r12, R12(%rsp)
        mov     %r13, R13(%rsp)
        mov     %r14, R14(%rsp)
        mov     %r15, R15(%rsp)
        mov     %rsp, %rdx
        call    gthread_fork_requested
        add     $STATE_BYTES + 8, %rsp
        .cfi_adjust_cfa_offset -(STATE_BYTES + 8)
        ret
        .cfi_endproc
        .size   LWP_Fork_Caller, . - LWP_Fork_Caller

// (%rdi = state)
        .p2align 4
        .globl  gthread_fork_resume
        .hidden gthread_fork_resume
        .type   gthread_fork_resume, @function
gthread_fork_resume:
        .cfi_startproc
        .cfi_undefined %rip
        mov     RBP(%rdi), %rbp
        mov     RBX(%rdi), %rbx
        mov     R12(%rdi), %r12
        mov     R13(%rdi), %r13
        mov     R14(%rdi), %r14
        mov     R15(%rdi), %r15
        mov     RSP(%rdi), %rsp
        xor     %eax, %eax
        jmp     *RIP(%rdi)
        .cfi_endproc
        .size   gthread_fork_resume, . - gthread_fork_resume

// The last frame that an unwinder sees in a child.
        .p2align 4
        .type   gthread_fork_base, @function
gthread_fork_base:
        .cfi_startproc
        .cfi_undefined %rip
        // Unwinders look up the byte before a return address.
        nop
        .globl  gthread_fork_return
        .hidden gthread_fork_return
gthread_fork_return:
        // The dropped result may be a long double, on the x87 stack that all threads share.
        ffree   %st(0)
        ffree   %st(1)
        xor     %ebp, %ebp
        and     $-16, %rsp
        call    gthread_fork_child_returned
        ud2
        .cfi_endproc
        .size   gthread_fork_base, . - gthread_fork_base

        .section .note.GNU-stack, "", @progbits
