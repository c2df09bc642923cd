# Stabs as a compiler writes them.
#: --32 .stab
.file "a.c"
.stabs "a.c", 100, 0, 0, start
start: nop
.stabd 68, 0, 4
#= 01 00 00 00 00 00 02 00 09 00 00 00 05 00 00 00 64 00 00 00 00 00 00 00
#= 00 00 00 00 44 00 04 00 01 00 00 00
#@ 20 R_386_32 .text 0
#@ 32 R_386_32 .text 0

# Stabs for the source itself, with lines that count from their function.
#: --32 --gstabs .stab
nop
.func f
f: nop
ret
.endfunc
#= 01 00 00 00 00 00 07 00 1e 00 00 00 08 00 00 00 64 00 00 00 00 00 00 00
#= 00 00 00 00 44 00 03 00 00 00 00 00 0f 00 00 00 80 00 00 00 00 00 00 00
#= 19 00 00 00 24 00 05 00 01 00 00 00 00 00 00 00 44 00 05 00 00 00 00 00
#= 00 00 00 00 44 00 06 00 01 00 00 00 00 00 00 00 24 00 00 00 02 00 00 00
#@ 20 R_386_32 .text 0
#@ 32 R_386_32 .text 0
#@ 56 R_386_32 .text 0

# Line markers count in a macro's definition and in an arm that is not taken.
#: --32 -g .debug_line
# 1 "a.S"
.macro unused
# 40 "a.S"
.endm
nop
.if 0
# 70 "a.S"
.endif
nop
#= 32 00 00 00 03 00 1a 00 00 00 01 01 fb 0e 0d 00 01 01 01 01 00 00 00 01
#= 00 00 01 00 61 2e 53 00 00 00 00 00 00 05 02 00 00 00 00 03 28 01 03 1e
#= 20 02 01 00 01 01
#@ 39 R_386_32 .text 0

# In a repetition they hold only until its end.
#: --32 -g .debug_line
# 1 "a.S"
.rept 1
# 40 "a.S"
nop
.endr
nop
#= 32 00 00 00 03 00 1a 00 00 00 01 01 fb 0e 0d 00 01 01 01 01 00 00 00 01
#= 00 00 01 00 61 2e 53 00 00 00 00 00 00 05 02 00 00 00 00 03 27 01 03 5d
#= 20 02 01 00 01 01
#@ 39 R_386_32 .text 0

# .line counts in the file that .file names.
#: --32 -g .debug_line
.file "a.c"
.line 9
nop
#= 2f 00 00 00 03 00 1a 00 00 00 01 01 fb 0e 0d 00 01 01 01 01 00 00 00 01
#= 00 00 01 00 61 2e 63 00 00 00 00 00 00 05 02 00 00 00 00 03 09 01 02 01
#= 00 01 01
#@ 39 R_386_32 .text 0

# A statement that starts with a brace has a line of its own.
#: -g .debug_line
nop
{load} mov %eax, %ebx
#= 35 00 00 00 03 00 1d 00 00 00 01 01 fb 0e 0d 00 01 01 01 01 00 00 00 01 00 00 01 00 63 61
#= 73 65 2e 73 00 00 00 00 00 00 09 02 00 00 00 00 00 00 00 00 14 21 02 02 00 01 01
#@ 42 R_X86_64_64 .text 0
