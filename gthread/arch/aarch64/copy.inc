// The frame copy, as a macro: it runs where there is no stack to make a call on.
//
// In:       x10 = destination, x11 = source, x9 = bytes, at least 16. They do not overlap.
// Clobbers: those three, x12, x13 and v0 to v3.
//
// Odd lengths are covered by moves that overlap, so nothing outside either range is touched.

.macro copy
        add     x12, x10, x9
        add     x13, x11, x9
        cmp     x9, #64
        b.hi    .Lloop\@
        cmp     x9, #32
        b.hi    .Lpairs\@
        ldr     q0, [x11]
        ldur    q1, [x13, #-16]
        str     q0, [x10]
        stur    q1, [x12, #-16]
        b       .Ldone\@
.Lloop\@:
        ldp     q2, q3, [x11, #32]
        ldp     q0, q1, [x11], #64
        sub     x9, x9, #64
        stp     q2, q3, [x10, #32]
        stp     q0, q1, [x10], #64
        cmp     x9, #64
        b.hi    .Lloop\@
        sub     x10, x12, #64
        sub     x11, x13, #64
.Lpairs\@:
        ldp     q0, q1, [x11]
        ldp     q2, q3, [x13, #-32]
        stp     q0, q1, [x10]
        stp     q2, q3, [x12, #-32]
.Ldone\@:
.endm
