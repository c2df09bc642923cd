# Integers of each width.
.byte 1, -1, 'a
.short 0x1234
.long 0b101, 017
.quad -2
.octa 0x0102030405060708090a
#= 01 ff 61 34 12 05 00 00 00 0f 00 00 00 fe ff ff ff ff ff ff ff 0a 09 08 07 06 05 04 03 02 01 00
#= 00 00 00 00 00

# A value that is too wide is cut.
.byte 0x1ff
#? is cut to 0xff
#= ff

# Strings, with their escapes.
.ascii "a\tb\\\"\101\x42" "c"
.asciz "#;"
.string16 "hi"
#= 61 09 62 5c 22 41 42 63 23 3b 00 68 00 69 00 00 00

# Floats are rounded to nearest.
.float 0.1, -inf
.double 1e-310
.tfloat 1.5
.hfloat 0.333
#= cd cc cc 3d 00 00 80 ff 2b e6 70 8b 68 12 00 00 00 00 00 00 00 00 00 c0 ff 3f 54 35

# LEB128s, one of which waits for a label.
.uleb128 624485, end - start
.sleb128 -123456
start: .skip 130, 7
end:
#= e5 8e 26 82 01 c0 bb 78 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07
#= 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07
#= 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07
#= 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07 07
#= 07 07 07 07 07 07 07 07 07 07

# Fills and alignments.
.fill 2, 3, 0x010203
.balign 8, 0xcc
.byte 1
.p2align 4, 0xee, 3
.byte 2
.balignw 4, 0x1234
.org . + 3, 9
#= 03 02 01 03 02 01 cc cc 01 02 34 12 09 09 09

# Subsections are joined in the order of their numbers.
.text 2
.byte 3
.text 1
.byte 2
.pushsection .data
.byte 9
.popsection
.byte 22
.text
.byte 1
#= 01 02 16 03

# A numeric label may be defined again and again.
1: jmp 1f
1: jmp 1b
.byte 1f - 1b
1:
#= eb 00 eb fe 03

# A symbol keeps the value that it had at each use.
n = 1
.byte n
n = n + 1
.byte n, later
later = 7
#= 01 02 07

# Conditionals nest, and what they pass over is not read.
.if 0
not an instruction
.elseif 2 > 1
.ifndef missing
.byte 1
.else
.byte 2
.endif
.endif
#= 01

# A structure gives only numbers.
.struct 0
first: .long 0
second: .skip 6
size:
.text
.byte first, second, size
#= 00 04 0a

# A local label is reached through its section, and a global one by its name.
.globl shown
.quad hidden + 1, shown + 2
.long outside - .
.data
.byte 0
hidden: shown:
#= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
#@ 0 R_X86_64_64 .data 2
#@ 8 R_X86_64_64 shown 2
#@ 16 R_X86_64_PC32 outside 0

# On i386 the addend stands in the bytes.
#: --32
.long outside + 5
call outside
movl outside@GOTOFF(%ebx), %eax
#= 05 00 00 00 e8 fc ff ff ff 8b 83 00 00 00 00
#@ 0 R_386_32 outside 0
#@ 5 R_386_PC32 outside 0
#@ 11 R_386_GOTOFF outside 0

# A relocation may be spelt out.
.reloc 1f, R_X86_64_NONE, kept
nop
1: nop
#= 90 90
#@ 1 R_X86_64_NONE kept 0

# Call-frame information.
#: .eh_frame
.cfi_startproc
push %rbp
.cfi_def_cfa_offset 16
.cfi_offset %rbp, -16
.skip 300
.cfi_remember_state
pop %rbp
.cfi_def_cfa %rsp, 8
ret
.cfi_restore_state
.cfi_endproc
#= 14 00 00 00 00 00 00 00 01 7a 52 00 01 78 10 01 1b 0c 07 08 90 01 00 00 1c 00 00 00 1c 00 00 00
#= 00 00 00 00 2f 01 00 00 00 41 0e 10 86 02 03 2c 01 0a 41 0c 07 08 41 0b
#@ 32 R_X86_64_PC32 .text 0

# A view counts the rows at one address, and a LEB128 may wait for the code to be laid out.
#: .debug_loclists
.file 1 "a.c"
.loc 1 1 view .LV0
.loc 1 2 view .LV1
.La: jmp .Lb
.p2align 8
.Lb: .loc 1 3 view .LV2
.section .debug_loclists
.uleb128 .LV0, .LV1, .LV2, .Lb - .La
.balign 4
.Lc: .uleb128 .Lb - .La + 1
.long .Lc - .debug_loclists
#= 00 01 00 80 02 00 00 00 81 02 08 00 00 00

# Words cannot fill an odd gap.
.byte 1
.balignw 2, 0x1234
#! cannot fill a gap of 1

# A field of a structure has no number after a jump.
.struct 0
jmp away
field:
.text
.byte field
#! each size in .struct must be known
