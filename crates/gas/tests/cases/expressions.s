# Registers can be compared, as Linux's unwinding hints do.
r = %rsp
.byte r == %rsp, %rax != %rbx && %rsp == %rsp, %rax == 1
#= ff 01 00

# A register is no number.
.long %rax + 1
#! not a register

# Inline assembly makes this of `8+%0`.
mov 8+(%rax), %eax
mov 8+(4)(%rax), %eax
#? a missing operand
#= 8b 40 08 8b 40 0c

# The release that tenon stands in for.
.ifdef .gasversion.
.long .gasversion.
.endif
#= c0 5d 00 00

# In a condition, addresses with nothing in common are unequal.
a: b:
.if a == b; .byte 1; .endif
.if a == 0; .byte 2; .endif
.if one != other; .byte 3; .endif
#= 01 03

# A distance that layout decides cannot be tested.
a: jmp far_away
b: .if b - a == 2; .endif
#! known at this line

# Bitwise operators bind more tightly than addition, and truth is -1.
.byte 1 + 2 | 4, 6 / 4, -5 % 2, 1 < 2, !5, 1 && 2
#= 07 01 ff ff 00 01

# On i386, arithmetic wraps without a warning.
#: --32
.long 0x100000001, -1 >> 1
#= 01 00 00 00 ff ff ff ff

# Elsewhere a value that does not fit is cut.
.byte 0x1ff
#? is cut to 0xff
#= ff

# An empty size is 0, and a missing one is 1.
.fill 2,,3
.fill 2
#= 00 00

# Reserved items of ten bytes take a value.
.ds.x 1, -2
#= fe ff ff ff ff ff ff ff ff ff

# Two exclamation marks are one operator, even apart.
.byte 9 ! !3, 9 !! 3, 9 ! 3
#= 0a 0a fd

# Past 64 bits, only a leading minus extends a number with ones.
.octa 1 << 63, -2 + 1
#= 00 00 00 00 00 00 00 80 00 00 00 00 00 00 00 00 ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff ff

# Sums keep a 65th bit. After another operator, a number is negative only if its left side was.
.sleb128 1 - 2, 1 << 63, -3 * 2
#= 7f 80 80 80 80 80 80 80 80 80 01 7a
