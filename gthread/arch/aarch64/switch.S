// The context switches for AArch64.
//
// A context is the callee-saved registers and the return address of the call that captured it.
// Its stack pointer, StackStart, is the caller's:
//
//     StackOrigin ->  +----------------+
//                     | the thread's   |  StackUsed bytes, a multiple of 16:
//                     | live frames    |  all that is ever copied
//     StackStart  ->  +----------------+
//
// A signal may arrive at any instruction. So the stack pointer is always below any frames that
// are still needed, and while the registers belong to no one thread the unwind information says
// that the stack ends here.
//
// A return address is signed with the stack pointer, and frames come back to where they were, so
// theirs stay good. That of a context is as the call left it, unsigned. It is always reached by
// `ret`, since a jump would need a landing pad there.

#include "gthread/arch/aarch64/copy.inc"
#include "gthread/arch/aarch64/function.inc"
#include "gthread/arch/aarch64/offsets.h"

// Captures the caller in the block at x0. Leaves in x9 the 64-bit value of StackUsed.
.macro capture
        ldr     x9, [x0, #CB_STACK_ORIGIN]
        mov     x10, sp
        str     x10, [x0, #CB_STACK_START]
        stp     x30, x29, [x0, #CB_PC]
        preserved stp, x0, CB_X19
        sub     x9, x9, x10
        str     w9, [x0, #CB_STACK_USED]
.endm

// Becomes the thread whose block is at x1, as if that had just made a call.
.macro become
        .cfi_undefined x30
        ldr     x9, [x1, #CB_STACK_START]
        mov     sp, x9
        preserved ldp, x1, CB_X19
        ldp     x30, x29, [x1, #CB_PC]
        .cfi_restore x30
.endm

// Leaves the fast path unless the block is valid and no tool is watching. Clobbers x9 and x10.
.macro unless_plain cb, watched
        adrp    x9, gthread_unwatched_marker
        ldr     w9, [x9, #:lo12:gthread_unwatched_marker]
        ldr     w10, [\cb, #CB_MARKER]
        cmp     w9, w10
        b.ne    \watched
.endm

.macro unless_valid cb, fault
        mov     w9, #(CB_VERSION & 0xffff)
        movk    w9, #(CB_VERSION >> 16), lsl #16
        ldr     w10, [\cb, #CB_MARKER]
        cmp     w9, w10
        b.ne    \fault
.endm

// These three clobber x10.
.macro unless_captured cb, fault
        ldr     x10, [\cb, #CB_PC]
        cbz     x10, \fault
.endm

.macro if_main cb, label
        ldr     w10, [\cb, #CB_TRAITS]
        tbnz    w10, #TRAIT_MAIN_BIT, \label
.endm

.macro unless_main cb, label
        ldr     w10, [\cb, #CB_TRAITS]
        tbz     w10, #TRAIT_MAIN_BIT, \label
.endm

// Adds x9 to the count of the swapper at x3.
.macro count_copied
        ldr     x12, [x3, #SWAPPER_BYTES_COPIED]
        add     x12, x12, x9
        str     x12, [x3, #SWAPPER_BYTES_COPIED]
.endm

        .text

// (x0 = cb, x1 = SuspendProc)
function GTHREAD_SETJMP_, 6
        cbz     x0, .Lfault_setjmp
        unless_plain x0, .Lwatched_setjmp
        capture
.Lmeasure:
        cmp     x9, w9, sxtw
        b.ne    .Lsaturate
.Lcaptured:
        cbnz    x1, .Lsuspend
        mov     w0, #0
        ret
.Lsuspend:
        // The landing pad of a function admits a jump through x16.
        mov     x16, x1
        br      x16
.Lsaturate:
        // The origin is unset, or on another stack. Keep the sign.
        asr     x9, x9, #63
        eor     w9, w9, #0x7fffffff
        str     w9, [x0, #CB_STACK_USED]
        b       .Lcaptured
end GTHREAD_SETJMP_

// (x0 = cb, w1 = val, x2 = Callee)
function GTHREAD_LONGJMP_, 6
        cbz     x0, .Lfault_longjmp
        unless_plain x0, .Lwatched_longjmp
        unless_captured x0, .Lfault_longjmp
.Ljump:
        .cfi_undefined x30
        cmp     w1, #0
        csinc   w3, w1, wzr, ne
        mov     x1, x0
        mov     w0, w3
        become
        cbnz    x2, .Lcallee
        ret
.Lcallee:
        open_frame 32
        stp     x0, x1, [sp, #16]
        blr     x2
        ldp     x0, x1, [sp, #16]
        close_frame 32
        ret
end GTHREAD_LONGJMP_

// (x0 = cb, x1 = ResumeProc)
function GTHREAD_SWAPIN_SETUP_
        cbz     x0, .Lfault_swapin
        cbz     x1, .Lfault_swapin
        unless_valid x0, .Lfault_swapin
        unless_captured x0, .Lfault_swapin
        if_main x0, .Lmake_room
        ldr     x9, [x0, #CB_SWAP_AREA]
        cbz     x9, .Lfault_swapin
.Lmake_room:
        unless_plain x0, .Lwatched_swapin
        // Never upwards: ResumeProc may yet want to save the caller's frames.
        ldr     x9, [x0, #CB_STACK_START]
        mov     x10, sp
        cmp     x9, x10
        csel    x9, x10, x9, hi
.Lcall_resume_proc:
        .cfi_undefined x30
        and     sp, x9, #-16
        mov     x29, #0
        blr     x1
        bl      gthread_fault_resume_returned
end GTHREAD_SWAPIN_SETUP_

// (x0 = from, x1 = to, w2 = val, x3 = swapper)
function GTHREAD_SWITCH_
        unless_plain x0, .Lwatched_switch
        unless_main x1, .Lswitch
        // A MainCB with no swap area would pass for a static thread.
        unless_valid x1, .Lfault_switch
        capture
        b       .Lneeds_master_stack
end GTHREAD_SWITCH_

// The same for the package, which has checked `from` on resuming it and marks its MainCB.
        .hidden gthread_switch
function gthread_switch, 6
.Lswitch:
        unless_plain x1, .Lwatched_switch
        capture
.Lchoose_path:
        ldr     x9, [x1, #CB_SWAP_AREA]
        cbnz    x9, .Lneeds_master_stack
.Lresume:
        // After a copy in, the stack pointer has already left the caller.
        become
        mov     w0, w2
        ret

.Lneeds_master_stack:
        ldr     x4, [x3, #SWAPPER_OCCUPANT]
        cmp     x4, x1
        b.eq    .Lresume
        cbz     x4, .Lno_occupant
.Loccupied:
        ldrsw   x9, [x4, #CB_STACK_USED]
        cmp     x9, #0
        b.le    .Lnothing_below
        // One unsigned comparison finds an area that is too small or far too large.
        ldrsw   x10, [x4, #CB_STACK_SIZE]
        add     x11, x9, #SWAP_AREA_SLACK
        sub     x10, x10, x9
        cmp     x10, x11
        b.hi    .Lresize
.Lcopy_out:
        ldp     x10, x11, [x4, #CB_SWAP_AREA]  // And StackStart.
        cmp     x10, #CB_NO_SWAP_AREA
        b.ls    .Lresize
        count_copied
        copy
.Lvacant:
        ldp     x11, x10, [x1, #CB_SWAP_AREA]
        cmp     x11, #CB_NO_SWAP_AREA
        b.ls    .Lto_master
        str     x1, [x3, #SWAPPER_OCCUPANT]
        ldrsw   x9, [x1, #CB_STACK_USED]
        cmp     x9, #0
        b.le    .Lresume
        count_copied
        .cfi_undefined x30
        mov     sp, x10
        copy
        b       .Lresume

.Lno_occupant:
        .cfi_restore x30
        // A master that has gone below the origin is in the way like any swapped thread.
        unless_main x0, .Lvacant
        ldr     w9, [x0, #CB_STACK_USED]
        cmp     w9, #0
        b.le    .Lvacant
        mov     x4, x0
        str     x0, [x3, #SWAPPER_OCCUPANT]
        b       .Loccupied
.Lnothing_below:
        // Only the master may be above the origin. gthread_fit_occupant faults for any other.
        b.eq    .Lvacant
        if_main x4, .Lvacant
        b       .Lresize
.Lto_master:
        unless_main x1, .Lfault_switch
        unless_captured x1, .Lfault_switch
        str     xzr, [x3, #SWAPPER_OCCUPANT]
        b       .Lresume
.Lresize:
        open_frame 48
        stp     x1, x2, [sp, #16]
        str     x3, [sp, #32]
        mov     x0, x3
        bl      gthread_fit_occupant
        ldp     x1, x2, [sp, #16]
        ldr     x3, [sp, #32]
        close_frame 48
        ldr     x4, [x3, #SWAPPER_OCCUPANT]
        ldrsw   x9, [x4, #CB_STACK_USED]
        b       .Lcopy_out
end gthread_switch

// A conditional branch reaches only 1 MiB, and the linker may put these further away.
        .type   gthread_faults, %function
gthread_faults:
        .cfi_startproc
.irp call, setjmp, longjmp, swapin, switch, switch_from
.Lfault_\call:
        b       gthread_fault_\call
.endr
end gthread_faults

// Where a new thread is resumed, with x1 = its block, x19 = InitialProc, x20 = FinalProc and its
// first eight arguments in x21 to x28. It is the last frame that any unwinder sees.
        .p2align 4
        .type   gthread_start, %function
gthread_start:
        .cfi_startproc
        .cfi_undefined x30
        // Unwinders look up the byte before a return address.
        nop
        .globl  gthread_enter
        .hidden gthread_enter
gthread_enter:
        mov     x9, x19
        mov     x19, x1
        mov     x0, x21
        mov     x1, x22
        mov     x2, x23
        mov     x3, x24
        mov     x4, x25
        mov     x5, x26
        mov     x6, x27
        mov     x7, x28
        blr     x9
        cbz     x20, .Lno_way_out
        mov     x0, x19
        blr     x20
.Lno_way_out:
        mov     x0, x20
        bl      gthread_fault_final_returned
end gthread_start

#include "gthread/arch/aarch64/watched.inc"
