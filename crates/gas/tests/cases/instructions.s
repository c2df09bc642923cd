# A far jump has no 64-bit form for REX.W to choose.
rex64 ljmp *(%rax)
#= 48 ff 28

# An extension from memory needs no suffix.
movzx (%rax), %eax
#= 0f b6 00

# Other instructions get a guess.
inc (%rax)
#? taken as incl
#= ff 00

# A call through a weak alias goes by the PLT.
.weakref alias, target
call alias
#= e8 00 00 00 00
#@ 1 R_X86_64_PLT32 target -4

# A 32-bit object has no use for the PLT, even in 64-bit code.
#: --32
.code64
call elsewhere
#= e8 fc ff ff ff
#@ 1 R_386_PC32 elsewhere 0

# The instruction pointer of i386 wraps round.
#: --32
low: jmp low + 0xC0000000
#= e9 fb ff ff bf

# OFFSET makes a number, in brackets too.
.intel_syntax noprefix
mov eax, [offset x]
mov eax, [x]
#= b8 00 00 00 00 8b 04 25 00 00 00 00
#@ 1 R_X86_64_32 x 0
#@ 8 R_X86_64_32S x 0

# A name for a distance is a number, even if layout decides it.
.intel_syntax noprefix
a: jmp b
b: length = b - a
mov eax, length
#= eb 00 b8 02 00 00 00

# The environment of the x87 takes Intel's suffixes.
#: --32
.intel_syntax noprefix
fldenvw [eax]
#= 66 d9 20

# The base and index of a bounds table cannot trade places.
.intel_syntax noprefix
bndldx bnd0, [rdx+rsp]
#! cannot be an index

# Before the 386, a long conditional jump is two jumps.
#: --32
.code16
.arch i8086
jz 1f
1: jz elsewhere
#= 74 00 75 03 e9 fe ff
#@ 5 R_386_PC16 elsewhere 0

# A processor has only its own instructions.
#: --32
.arch i386
cpuid
#! i386 does not have this form of cpuid

# Taking an extension away takes those that build on it.
.arch .noavx
vpxord %zmm0, %zmm0, %zmm0
#! it needs .arch .avx512f

# An instruction that is left in another encoding gets that one.
.arch .noavx512_vnni
vpdpbusd %xmm0, %xmm0, %xmm0
#= c4 e2 79 50 c0

# The processor can be saved and brought back.
.arch push
.arch .nosse
.arch pop
addps %xmm0, %xmm1
#= 0f 58 c8

# An extension must exist.
.arch .avx3
#! is not an extension

# Padding follows the processor.
#: --32 -march=generic32+nop
nop
.balign 8
.arch i486
nop
.balign 8
#= 90 0f 1f 80 00 00 00 00 90 8d b4 26 00 00 00 00

# It follows the tuning too.
#: --32 -mtune=k6
nop
.balign 8
#= 90 0f 1f 80 00 00 00 00

# A name for a register does not carry it into a mode that lacks it.
count = %r9d
.code32
inc count
#! 32-bit mode lacks

# Nor does it in an address.
.intel_syntax noprefix
base = r9d
.code32
inc dword ptr [base + 4]
#! 32-bit mode lacks

# Both operands of a string instruction have one size.
.intel_syntax noprefix
movs byte ptr [rdi], word ptr [rsi]
#! differ in size

# The mask and {z} stand together.
vaddps %zmm3, %zmm1{%k3}, %zmm2{z}
#! a mask goes on the destination

# A linker could not rewrite this.
kmovq counter@gottpoff(%rip), %k0
#! cannot be used with @GOTTPOFF

# Sixteen bytes are one too many.
xacquire lock addq $0x11223344, %fs:0x11223344(%eax,%ebx)
#? refuses more than 15
#= 64 67 f2 f0 48 81 84 18 44 33 22 11 44 33 22 11

# Code that strays into .bss is refused at its line.
.bss
.long 0
ret
#! instructions in .text

# An index applies to all that stands before it.
.intel_syntax noprefix
mov eax, 12-4[rbx]
mov eax, [rax-0x34[4]]
#= 8b 43 08 8b 40 d0

# With no star, a segment does not make a jump indirect.
0: jmp %ds:0b
1: {rex} je 1b
#= 3e eb fd 40 74 fd

# A far jump drops the prefixes that mean nothing on it.
.code32
ds ljmp $1, $2
#? left out
#= ea 02 00 00 00 01 00

# What GNU as refuses, or takes to mean something else.
push %fs:$8
mov $5@GOTPCREL, %eax
{disp16} jmp .
.intel_syntax noprefix
dec eax+0
push dword bcst 1
add [rax], byte ptr 1
.code32
jmp 8+8:0
#! expected an address
#! @GOTPCREL needs a symbol
#! no displacement of 16 bits
#! a register can only be added
#! this size is for memory
#! goes before the memory
#! goes in parentheses

# A scale needs an index before it.
mov (%rax,,2), %eax
#! expected a number

# As a 64-bit address, the GOT counts from its field.
movabs _GLOBAL_OFFSET_TABLE_, %al
#= a0 00 00 00 00 00 00 00 00
#@ 1 R_X86_64_GOTPC64 _GLOBAL_OFFSET_TABLE_ 0

# NASM's way to give a size means something else here.
.intel_syntax noprefix
mov eax, dword [rbx]
#? adds 4 to the address
#= 8b 43 04

# The target of xbegin does not wrap round as that of a 16-bit jump does.
#: --32
start: data16 xbegin start + 0x9000
#! does not fit in 16 bits
