# Nothing is replaced in characters and comments.
.macro put n
/* \n \( */
.byte '\n', \n, '#', \n # it's \(
.ascii "it's \n # /*"
.endm
put 1
#= 0a 01 23 01 69 74 27 73 20 31 20 23 20 2f 2a

# The C preprocessor sets a backslash apart from the name in glibc's wrappers.
.macro wrap callee
call \ callee@PLT
.ascii "\ callee"
.endm
wrap sin
#= e8 00 00 00 00 20 63 61 6c 6c 65 65
#@ 1 R_X86_64_PLT32 sin -4

# A name may follow .endm.
.macro one
nop
.endm one
one
#= 90

# A labelled statement is passed over whole.
.if 0
1: .else
nop
.endif
ret
#= c3

# An empty string has no characters, but no argument at all is one turn.
.irpc c, ""
.byte 1
.endr
.irpc c
.byte 2
.endr
#= 02

# Arguments come by position, by name, by default and as the rest.
.macro list a, b=2, rest:vararg
.byte \a, \b
.ascii "\rest"
.endm
list 1
list b=3, a=4
list 5,, x, y
#= 01 02 04 03 05 02 78 2c 79

# The alternate syntax computes arguments and makes local names.
.altmacro
.macro spin n
LOCAL again
again: .byte n
jmp again
.endm
spin %1+2
spin <4,5>
#= 03 eb fd 04 05 eb fc

# Recursion without end is refused.
.macro forever
forever
.endm
forever
#! nest more than

# So is repetition of absurd size.
.rept 1000000000000
nop
.endr
#! more than 256 MiB

# Changes of processor count towards that limit.
.rept 1000000
.arch default
.endr
#! more than 256 MiB
