mov [bx], 1 ;! write byte, word or dword before the [
push [bx] ;! cannot tell how many bytes
mov [bx], [si] ;! two operands in memory
mov ax, bl ;! sizes of the operands
mvo ax, 1 ;! did you mean mov?
mov rax, 1 ;! a flat binary starts in 16-bit mode
mov ax, bx + 1 ;! use lea
mov ax, [bx+bp] ;! not a valid address
rep: nop ;! write $rep
mov ax, offset x ;! NASM has no offset
.section .text ;! section .text
mov ax, 1 # done ;! a comment starts with ;

rett ;? did you mean ret?

loop1: jmp lop1 ;! did you mean loop1?

mov ax, word ptr [bx] ;! NASM has no ptr

a: nop
a: nop ;! defined twice

times 600 db 0
times 510-($-$$) db 0 ;! 90 too long

times n db 0 ;! known by this line
n equ 1

x: times 200 nop
loop x ;! reaches only -128 to 127

x: dw x >> 4 ;! a label is an address

a equ b + 1 ;! never settle
b equ a + 1

extern e
call e ;! cannot refer to the external e

;; -f elf64
org 100 ;! only for flat binaries
push eax ;! assemble with -f elf32
mov ax, seg $ ;! format with segments

;; -f elf64
call puts ;! say extern puts

cpu 8086
shl ax, 4 ;! needs cpu 186

section .bss
db 1 ;? holds no bytes

resb 2 ;? filled with zeros
;= 00 00

times 2000000000 dq 0 ;! past 1 GiB

section a start=0 ;! overlap
db 1, 2
section b start=1
db 3

bits 64
push oword 5 ;! no number has 16 bytes
int yword 5 ;! 8 bits here, not 256
shl eax ;! does not take these operands
out dx ;! does not take these operands
stosd dword [rdi] ;! does not take these operands
o64 mov ah, 1 ;! cannot be used with a REX prefix
{rex} mov ch, 1 ;! cannot be used with a REX prefix
jmp short near $ ;! only one of short, near
call ${z} ;! no mask

bits 64
mov eax, [rel rax+4] ;? cannot count from rip
;= 8b4004

bits 32
mov eax, [dword byte eax+1] ;! two sizes
cs resb 1 ;! takes no prefix
