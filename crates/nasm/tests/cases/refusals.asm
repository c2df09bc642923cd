; NASM refuses each of these, though the table of instructions has something like it.
bits 64
vfmadd231ps xmm0, xmm1 ;! takes 3 operands
vpternlogd zmm0, zmm1, 1 ;! takes 4 operands
vpermq ymm0, 1 ;! takes 3 operands
andn eax, ebx ;! takes 3 operands
blsr eax ;! takes 2 operands
vpaddd ymm0{k1}{k2}, ymm1, ymm2 ;! no meaning
kandw k1, k2 ;! takes 3 operands
vcvtpd2dq xmm4{k3}, [rax] ;! cannot tell how many bytes

bits 64
addsd xmm0, oword [rax] ;! 8 bytes of memory
vbroadcastss ymm0, yword [rax] ;! 4 bytes of memory
fbld dword [rax] ;! 10 bytes of memory
xsave qword [rax] ;! leave the size out
invlpg byte [rax] ;! leave the size out

bits 64
add rax, dword 1 ;! leave out dword
mov [rax], qword 1 ;! cannot tell how many bytes
shl rax, qword 2 ;! 8 bits here, not 64
ret qword 8 ;! 16 bits here, not 64

faddp st0, st1 ;! st0 comes last
faddp to st1 ;! have no use
fld st0, st1 ;! takes 1 operand
fadd st0, dword [bx] ;! fadd
fadd qword st1 ;! takes no size
fstsw ;! write ax

bits 64
movzx ax, bx ;! must be the wider
movsxd eax, ebx ;! must be the wider
lar ax, bl ;! lar
kmovw k1, bl ;! kmovw
kmovb bl, k1 ;! kmovb
vpbroadcastd ymm0, al ;! vpbroadcastd
mwait al, cl ;! mwait
jmp ax ;! has 64 bits

loop word $ ;! always short
jcxz short $ ;! always short
loop $, cl ;! only cx, ecx or rcx
jz word $ ;! only with near
jmp far 8:16 ;! no far
jmp cs:$ ;! is a number
jmp to $ ;! no use
div ax, bx ;! only the divisor
x equ byte 2 ;! byte is a keyword
call dword 8:word 16 ;! at most one size

cpu 286
jz near $ ;! needs cpu 386
jecxz $ ;! needs cpu 386

bits 64
{vex} ;! needs an instruction
o64 ;! needs an instruction
bnd ;! needs an instruction

seg: nop ;! seg is reserved
wrt: nop ;! wrt is reserved

;; -f elf64
section .text align 16 ;! as in align=16
