# Of two equal encodings, the one that stores.
.code16
movw %bx, %ax
add 4(%bp,%si), %al
mov (%eax), %ebx
#= 89 d8 02 42 04 67 66 8b 18

# The shortest immediate, and the accumulator's own forms.
add $1, %eax
add $128, %eax
add $128, %ebx
test $1, %al
mov $1, %rax
movabs $0x123456789, %rcx
shl $1, %edx
#= 83 c0 01 05 80 00 00 00 81 c3 80 00 00 00 a8 01 48 c7 c0 01 00 00 00 48 b9 89 67 45 23 01 00 00
#= 00 d1 e2

# Bases that need a SIB byte or a displacement.
mov (%rsp), %eax
mov (%rbp), %eax
mov (%r12), %eax
mov (%r13), %eax
mov 0x10(,%rcx,8), %eax
mov 0x10, %eax
mov %fs:0x28, %rax
#= 8b 04 24 8b 45 00 41 8b 04 24 41 8b 45 00 8b 04 cd 10 00 00 00 8b 04 25 10 00 00 00 64 48 8b 04
#= 25 28 00 00 00

# Prefixes come in GNU's order.
lock addw $1, %fs:(%eax)
rep movsw
notrack jmp *%rax
#= 64 67 66 f0 83 00 01 66 f3 a5 3e ff e0

# VEX takes two bytes where turning the operands allows it.
vmovaps %xmm8, %xmm0
{load} vmovaps %xmm8, %xmm0
{vex3} vpaddd %ymm1, %ymm2, %ymm3
{evex} vpaddd %ymm1, %ymm2, %ymm3
#= c5 78 29 c0 c4 c1 78 28 c0 c4 e1 6d fe d9 62 f1 6d 28 fe d9

# Masks, broadcast, rounding, and a displacement that is scaled.
vaddps 256(%rax){1to16}, %zmm1, %zmm2{%k1}{z}
vaddpd {rz-sae}, %zmm17, %zmm2, %zmm30
vmovdqu64 %zmm3, 128(%rbx){%k2}
vpgatherdd 4(%rax,%zmm1,4), %zmm2{%k3}
#= 62 f1 74 d9 58 50 40 62 21 ed 78 58 f1 62 f1 fe 4a 7f 5b 02 62 f2 7d 4b 90 54 88 01

# AT&T syntax trades the names of the x87's reversed operations.
fsub %st, %st(1)
fsubr %st, %st(1)
fildll (%rax)
.intel_syntax noprefix
fsub st(1), st
#= dc e1 dc e9 df 28 dc e9

# Intel syntax takes its addresses in any order.
.intel_syntax noprefix
mov eax, dword ptr [rbx + rcx*4 + 8]
mov eax, 8[rbx][4*rcx]
movzx eax, byte ptr fs:[rsi]
lea rdi, [rip + 16]
vaddps zmm2{k1}, zmm1, dword bcst [rax]
#= 8b 44 8b 08 8b 44 8b 08 64 0f b6 06 48 8d 3d 10 00 00 00 62 f1 74 59 58 10

# A jump is short as far as it reaches.
top: jne top
jmp near_end
.skip 127
near_end: jmp top
#= 75 fe eb 7f 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
#= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
#= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
#= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
#= 00 00 00 e9 78 ff ff ff

# Padding in code is long no-ops.
nop
.p2align 4
#= 90 66 66 2e 0f 1f 84 00 00 00 00 00 0f 1f 40 00

# The operators of the GOT, the PLT and thread-local storage.
call f
mov v@GOTPCREL(%rip), %rax
call *g@GOTPCREL(%rip)
lea t@tlsgd(%rip), %rdi
mov t@gottpoff(%rip), %rax
mov %fs:t@tpoff, %eax
movl $1, v(%rip)
#= e8 00 00 00 00 48 8b 05 00 00 00 00 ff 15 00 00 00 00 48 8d 3d 00 00 00 00 48 8b 05 00 00 00 00
#= 64 8b 04 25 00 00 00 00 c7 05 00 00 00 00 01 00 00 00
#@ 1 R_X86_64_PLT32 f -4
#@ 8 R_X86_64_REX_GOTPCRELX v -4
#@ 14 R_X86_64_GOTPCRELX g -4
#@ 21 R_X86_64_TLSGD t -4
#@ 28 R_X86_64_GOTTPOFF t -4
#@ 36 R_X86_64_TPOFF32 t 0
#@ 42 R_X86_64_PC32 v -8

# Two operands cannot both be memory.
mov (%rax), (%rbx)
#! memory

# The high bytes do not go with REX.
mov %ah, %sil
#! REX

# Nothing gives this a size.
.intel_syntax noprefix
inc [rax]
#! size

# A program for i386 says which flag it needs.
pushl %ebp
#! give -m x86

# On x32 the sequences that a linker rewrites keep the REX prefix that they have on x86-64.
#: --x32
mov x@GOTTPOFF(%rip), %eax
lea x@TLSDESC(%rip), %eax
#= 40 8b 05 00 00 00 00 40 8d 05 00 00 00 00
#@ 3 R_X86_64_GOTTPOFF x -4
#@ 10 R_X86_64_GOTPC32_TLSDESC x -4

# An address with no ModRM byte is relocated as any other.
#: --32
mov own@GOTOFF, %eax
own:
#= a1 05 00 00 00
#@ 1 R_386_GOTOFF .text 0

# In a difference, an entry of the GOT counts from the end of its field.
.long f@GOTPCREL - .
#= 00 00 00 00
#@ 0 R_X86_64_GOTPCREL f -4

# Where only a prefix makes the operation wide, its immediate is taken to have no sign.
rex64 sub $x, (%rax)
#= 48 81 28 00 00 00 00
#@ 3 R_X86_64_32 x 0

# A name plus a number stands for memory, even inside an expression.
.intel_syntax noprefix
mov eax, (count+1)*4
mov eax, offset (count+1)*4
count = 3
#? read as memory
#= 8b 04 25 10 00 00 00 b8 10 00 00 00

# What is worked out from a number under OFFSET or in [ ] is known too late for a short field.
.intel_syntax noprefix
add ebx, offset 5*2
add ebx, [5]*2
add ebx, offset 5+2
#= 81 c3 0a 00 00 00 81 c3 0a 00 00 00 83 c3 07

# Outside 64-bit mode a number of more than 32 bits loses its sign.
.code16
incb 0x7fffffffffffffff(%bx)
#? is cut
#= fe 87 ff ff

# A size before a name makes memory of all that is worked out from it.
.intel_syntax noprefix
mov eax, dword ptr table + step
step = 4
#= 8b 04 25 00 00 00 00
#@ 3 R_X86_64_32S table 4

# Another name for a place is at a known distance too.
start: nop
end = .
add $end - start, %ebx
#= 90 83 c3 01
