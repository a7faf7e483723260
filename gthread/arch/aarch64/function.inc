// Functions with unwind information, which keep to pointer authentication and branch target checks.
// Those instructions are written as hints: an older CPU skips them, and any assembler takes them.

.macro function name, alignment=4
        .p2align \alignment
        .globl  \name
        .type   \name, %function
\name:
        .cfi_startproc
        hint    #34  // bti c
.endm

.macro end name
        .cfi_endproc
        .size   \name, . - \name
.endm

// A return address on the stack is signed if the compiler signs its own.
#ifdef __ARM_FEATURE_PAC_DEFAULT
#define PROTECTIONS 3
#else
#define PROTECTIONS 1
#endif

.macro sign_or_check hint
.if PROTECTIONS & 2
        hint    #\hint
        .cfi_negate_ra_state
.endif
.endm

// A frame record, and the rest of `bytes` above it.
.macro open_frame bytes
        sign_or_check 25  // paciasp
        stp     x29, x30, [sp, #-(\bytes)]!
        .cfi_def_cfa_offset \bytes
        .cfi_offset x29, -(\bytes)
        .cfi_offset x30, 8 - (\bytes)
        mov     x29, sp
.endm

.macro close_frame bytes
        ldp     x29, x30, [sp], #\bytes
        .cfi_restore x29
        .cfi_restore x30
        .cfi_def_cfa sp, 0
        sign_or_check 29  // autiasp
.endm

// `operation` is ldp or stp. It moves x19 to x28 and then d8 to d15, from `offset` beyond `base`.
.macro preserved operation, base, offset
        \operation x19, x20, [\base, #\offset]
        \operation x21, x22, [\base, #\offset + 16]
        \operation x23, x24, [\base, #\offset + 32]
        \operation x25, x26, [\base, #\offset + 48]
        \operation x27, x28, [\base, #\offset + 64]
        \operation d8, d9, [\base, #\offset + 80]
        \operation d10, d11, [\base, #\offset + 96]
        \operation d12, d13, [\base, #\offset + 112]
        \operation d14, d15, [\base, #\offset + 128]
.endm

// A program has a protection only if every object claims it. None claims a guarded control stack.
        .pushsection .note.gnu.property, "a"
        .p2align 3
        .long   4, 16, 5  // The sizes of the name and of the rest, and NT_GNU_PROPERTY_TYPE_0.
        .asciz  "GNU"
        .long   0xc0000000, 4, PROTECTIONS, 0  // GNU_PROPERTY_AARCH64_FEATURE_1_AND.
        .popsection

        .pushsection .note.GNU-stack, "", %progbits
        .popsection
