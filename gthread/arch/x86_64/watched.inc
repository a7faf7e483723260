// The watched twins of the switches; see gthread/tools/watch.h. A primitive comes here with its
// arguments intact when a marker is not the one that it expects, and so does a corrupt block.

// Calls `hook`(%rdi, `second`, %rcx) on the transit stack, and stays there. Keeps %rdi, %rsi, %rdx
// and %rcx, at the cost of the callee-saved registers. %r15 is the old stack pointer.
.macro in_transit hook, second
        .cfi_undefined %rip
        mov     %rdi, %rbx
        mov     %rsi, %r12
        mov     %rdx, %r13
        mov     %rcx, %r14
        xor     %ebp, %ebp
        push    %rbp
        mov     %rsp, %r15
        call    gthread_transit_stack
        mov     %rax, %rsp
        mov     %rbx, %rdi
        mov     \second, %rsi
        mov     %r14, %rdx
        call    \hook
        mov     %rbx, %rdi
        mov     %r12, %rsi
        mov     %r13, %rdx
        mov     %r14, %rcx
.endm

        .hidden gthread_watched_setjmp
function gthread_watched_setjmp
        cmpl    $CB_VERSION, CB_MARKER(%rdi)
        jne     gthread_fault_setjmp
        capture
        .irp    register, %rdi, %rsi, %rax
        push    \register
        .cfi_adjust_cfa_offset 8
        .endr
        call    gthread_watch_setjmp
        .irp    register, %rax, %rsi, %rdi
        pop     \register
        .cfi_adjust_cfa_offset -8
        .endr
        jmp     .Lmeasure
end gthread_watched_setjmp

        .hidden gthread_watched_longjmp
function gthread_watched_longjmp
        cmpl    $CB_VERSION, CB_MARKER(%rdi)
        jne     gthread_fault_longjmp
        cmpq    $0, CB_RIP(%rdi)
        je      gthread_fault_longjmp
        in_transit gthread_watch_longjmp, %r15
        mov     CB_RIP(%rdi), %r8
        jmp     .Ljump
end gthread_watched_longjmp

// Its block has been validated.
        .hidden gthread_watched_swapin
function gthread_watched_swapin
        in_transit gthread_watch_swapin, %r15
        jmp     .Lcall_resume_proc
end gthread_watched_swapin

        .hidden gthread_watched_switch
function gthread_watched_switch
        cmpl    $CB_VERSION, CB_MARKER(%rsi)
        jne     gthread_fault_switch
        cmpl    $CB_VERSION, CB_MARKER(%rdi)
        jne     gthread_fault_switch_from
        capture
        in_transit gthread_watch_switch, %r12
        // As if called from nowhere.
        xor     %r9d, %r9d
        push    %r9
        testb   $TRAIT_MAIN, CB_TRAITS(%rsi)
        jnz     .Lneeds_master_stack
        jmp     .Lchoose_path
end gthread_watched_switch
