// The watched twins of the switches; see gthread/tools/watch.h. A primitive comes here with its
// arguments intact when a marker is not the one that it expects, and so does a corrupt block.

// Calls `hook`(x0, `second`, x3) on the transit stack, and stays there with its result in x9. Keeps
// x0 to x3, at the cost of the callee-saved registers. x23 is the old stack pointer.
.macro in_transit hook, second
        .cfi_undefined x30
        mov     x19, x0
        mov     x20, x1
        mov     x21, x2
        mov     x22, x3
        mov     x23, sp
        mov     x29, #0
        bl      gthread_transit_stack
        mov     sp, x0
        mov     x0, x19
        mov     x1, \second
        mov     x2, x22
        bl      \hook
        mov     x9, x0
        mov     x0, x19
        mov     x1, x20
        mov     x2, x21
        mov     x3, x22
.endm

.macro twin name
        .type   gthread_watched_\name, %function
gthread_watched_\name:
.Lwatched_\name:
        .cfi_startproc
.endm

twin setjmp
        unless_valid x0, .Lfault_setjmp
        capture
        open_frame 48
        stp     x0, x1, [sp, #16]
        str     x9, [sp, #32]
        bl      gthread_watch_setjmp
        ldp     x0, x1, [sp, #16]
        ldr     x9, [sp, #32]
        close_frame 48
        b       .Lmeasure
end gthread_watched_setjmp

twin longjmp
        unless_valid x0, .Lfault_longjmp
        unless_captured x0, .Lfault_longjmp
        in_transit gthread_watch_longjmp, x23
        b       .Ljump
end gthread_watched_longjmp

// Its block has been validated.
twin swapin
        in_transit gthread_watch_swapin, x23
        b       .Lcall_resume_proc
end gthread_watched_swapin

twin switch
        unless_valid x1, .Lfault_switch
        unless_valid x0, .Lfault_switch_from
        capture
        in_transit gthread_watch_switch, x20
        // As if called from nowhere.
        mov     x30, #0
        if_main x1, .Lneeds_master_stack
        b       .Lchoose_path
end gthread_watched_switch
