// The frame copy, as macros: it runs where there is no stack to make a call on.
//
// In:       %rdi = destination, %r8 = source, %rax = bytes, at least 16. They do not overlap.
//           If `outward`, as many bytes again are prefetched, from %r11 beyond the destination.
// Clobbers: those three, %r10 and vector registers.
//
// Odd lengths are covered by moves that overlap, so nothing outside either range is touched.

// More than 64 bytes, through four vector registers of `width` bytes.
.macro copy_wide outward, width, move, v0, v1, v2, v3
.if \width == 64
        cmp     $2 * \width, %rax
        ja      .Lfour\@
        \move   (%r8), \v0
        \move   -\width(%r8, %rax), \v1
        \move   \v0, (%rdi)
        \move   \v1, -\width(%rdi, %rax)
        jmp     .Ldone\@
.Lfour\@:
.endif
.if \width > 16
        cmp     $4 * \width, %rax
        ja      .Lmany\@
        \move   (%r8), \v0
        \move   \width(%r8), \v1
        \move   -2 * \width(%r8, %rax), \v2
        \move   -\width(%r8, %rax), \v3
        \move   \v0, (%rdi)
        \move   \v1, \width(%rdi)
        \move   \v2, -2 * \width(%rdi, %rax)
        \move   \v3, -\width(%rdi, %rax)
        jmp     .Ldone\@
.Lmany\@:
.endif
        // One vector, and from then on aligned to the destination. Whole lines are aligned to the
        // stack instead, so that what a copy in has just stored is forwarded to the next copy out.
        \move   (%r8), \v0
        \move   \v0, (%rdi)
        lea     -4 * \width(%rdi, %rax), %r10
.if \outward && \width == 64
        mov     %r8, %rax
        sub     %rdi, %r8
        or      $\width - 1, %rax
        sub     %r8, %rax
        lea     1(%rax), %rdi
.else
        sub     %rdi, %r8
        add     $\width, %rdi
        and     $-\width, %rdi
.endif
        cmp     %r10, %rdi
        jae     .Ltail\@
        .p2align 4
.Lloop\@:
        copy_four \outward, \width, \move, \v0, \v1, \v2, \v3, %rdi
        add     $4 * \width, %rdi
        cmp     %r10, %rdi
        jb      .Lloop\@
.Ltail\@:
        copy_four \outward, \width, \move, \v0, \v1, \v2, \v3, %r10
.Ldone\@:
.endm

// Four vectors to `to`, from %r8 bytes further on.
.macro copy_four outward, width, move, v0, v1, v2, v3, to
.if \outward
.irp line, 0, 64, 128, 192
.if \line < 4 * \width
        prefetcht0 \line(\to, %r11)
.endif
.endr
.endif
        \move   (\to, %r8), \v0
        \move   \width(\to, %r8), \v1
        \move   2 * \width(\to, %r8), \v2
        \move   3 * \width(\to, %r8), \v3
        \move   \v0, (\to)
        \move   \v1, \width(\to)
        \move   \v2, 2 * \width(\to)
        \move   \v3, 3 * \width(\to)
.endm

// Short copies fall through. Long ones jump to `long`, where copy_long must stand.
.macro copy_short long
        cmp     $64, %rax
        ja      \long
        movups  (%r8), %xmm0
        movups  -16(%r8, %rax), %xmm1
        movups  %xmm0, (%rdi)
        movups  %xmm1, -16(%rdi, %rax)
        cmp     $32, %rax
        jbe     .Ldone\@
        movups  16(%r8), %xmm0
        movups  -32(%r8, %rax), %xmm1
        movups  %xmm0, 16(%rdi)
        movups  %xmm1, -32(%rdi, %rax)
.Ldone\@:
.endm

.macro copy_long done, outward=0
        cmpb    $32, gthread_vector_bytes(%rip)
        jbe     .Lnarrower\@
        // The upper sixteen registers need no vzeroupper.
        copy_wide \outward, 64, vmovdqu64, %zmm16, %zmm17, %zmm18, %zmm19
        jmp     \done
.Lnarrower\@:
        jb      .Lsse\@
        copy_wide \outward, 32, vmovdqu, %ymm0, %ymm1, %ymm2, %ymm3
        vzeroupper
        jmp     \done
.Lsse\@:
        copy_wide \outward, 16, movups, %xmm0, %xmm1, %xmm2, %xmm3
        jmp     \done
.endm
