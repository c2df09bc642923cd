# Spellings with one meaning are taken, with a warning that GNU as would not.
mov $1 == 1, %al
nop(%rax)
{load}add %eax, %ebx
lock incl +4(%rax)
0: .byte -0b + 0b
vaddps %zmm0, %zmm1, %zmm2{%k1 }
vaddps %zmm0, %zmm1, %zmm2, {%k1}
.intel_syntax noprefix
mov al, [fs:rdi]
lods byte ptr [0]
#? refuses `=` in an operand
#? refuses an operand with no blank before it
#? refuses this with no blank after it
#? refuses an operand that starts with this sign
#? refuses the negative of an address
#? refuses a blank between braces
#? refuses a comma before a mask
#? refuses a segment before a register
#? refuses an address with no register in lods
#= b0 ff 0f 1f 00 03 d8 f0 ff 40 04 00 62 f1 74 49 58 d0 62 f1 74 49 58 d0 64 8a 07 ac

# So is a section that leaves out its type, and a difference with @PLT.
.section .room, "aw", @nobits
.section .room, "aw"
.text
.long f@PLT - .
#? without its @nobits
#? refuses @PLT in a difference
#= 00 00 00 00
#@ 0 R_X86_64_PLT32 f 0

# Prefixes that cannot go where they stand.
wait vzeroupper
rep gs
.code16
data32 lcallw $1, $2
#! wait cannot be a prefix of vzeroupper
#! the first of these prefixes needs an instruction
#! a suffix or a size prefix, not both

# Even an address that is not used has to be one.
lodsb 0x80000000(%rsi)
.code32
.intel_syntax noprefix
scas byte ptr [di*2]
#! does not fit in a signed 32-bit displacement
#! a 16-bit address has no scale

# Sizes in the wrong place.
.intel_syntax noprefix
add al, dword ptr 255
mov al, [byte ptr rsi]
xsave word ptr [rbx]
shl [rax], qword ptr 1
#! the size of the number is not that of the operation
#! a register can only be added
#! written with no size
#! the size of the memory operand of shl is not known

# A stack register that is not closed is no symbol.
.intel_syntax noprefix
fld st(7
#! expected the end of the statement, not `(`

# In Intel syntax data cannot ask about a register.
.intel_syntax noprefix
.long eax eq eax
#! a number is needed here, and not a register

# Nor can a number of variable length.
.intel_syntax noprefix
.uleb128 1 + eax eq 0
#! a number is needed here, and not a register

# Only places can be compared.
.long a - b == 1
#! a is not defined here

# An indirect function cannot be subtracted, whenever it gets its type.
start: .long start - f
.type f, @gnu_indirect_function
f: ret
#! indirect function cannot be subtracted

# The same, at a distance that is known.
.type f, @gnu_indirect_function
f: .long . - f
#! indirect function cannot be subtracted

# An operator has to suit its field, though no relocation would be needed.
own: .quad own@PLT
.byte own@SIZE
mov own@SIZE(%rip), %eax
#! puts @PLT in a field of 64 bits
#! puts @SIZE in a field of 8 bits
#! puts @SIZE in a field of 32 bits that counts

# It has to be extended as the processor will extend it.
mov $x@TPOFF, %eax
mov y@SIZE(%rax), %eax
#! @TPOFF has a sign
#! @SIZE has no sign

# A size is not negative.
own: .long own@SIZE - 1
#! -1 does not fit

# i386 has no size of 64 bits.
#: --32
.quad x@SIZE
#! puts @SIZE in a field of 64 bits

# A jump goes to a function or to its entry in the PLT.
jmp f@GOTPCREL
#! a jump cannot go to @GOTPCREL

# The header of a macro does not end in a comma, and has each name once.
.macro one,
.endm
.macro two a,
.endm
.altmacro
.macro three a
local a
.endm
three
#! expected a parameter before the end
#! expected a parameter after the last
#! has two names a

# A list of names has at least one.
.hidden
#! expected a name

# Names that are taken.
.globl counter
.set counter, %eax
.section table, "a"
table:
#! a name for a register cannot be global
#! table is defined twice

# Each floating-point unit has instructions of its own.
#: --32
.arch i586
fcomi
fneni
fsetpm
.arch i686
fisttpl (%eax)
.arch .no87
fwait
#! this form of fcomi
#! this form of fneni
#! this form of fsetpm
#! this form of fisttp
#! this form of fwait

# The first stays when the later ones are taken away.
#: --32
.arch .no287
fneni
fldenv (%eax)
#= db e0 d9 20

# A processor lacks registers and modes too.
#: --32
.arch .nommx
pavgb %mm1, %mm0
.code16
.arch i286
mov (%eax), %bx
.code32
#! it needs .arch .mmx
#! it needs .arch i386
#! has only 16-bit mode

# A processor comes back only in the mode in which it was saved.
.arch push
.code16
.arch pop
#! was in another mode
