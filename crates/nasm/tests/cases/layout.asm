; A forward jump that would just reach if it were short is short.
jmp over
times 127 db 0
over:
;= eb 7f 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00

; Sizes follow constants that are defined later.
bits 32
add eax, small
add eax, large
mov eax, [ebx+small]
small equ 1
large equ end - $ + 200
end:
;= 83 c0 01 05 c8 00 00 00 8b 43 01

; In NASM's first pass one unknown label less another is 0.
bits 32
times (end - start) & 1 jmp start
start: nop
end:
;= eb 00 90

; The count has 32 bits.
a: nop
times ((a-$)>>31)+1 rep
ret
;= 90 c3

; The preprocessor sees an address that a jump moves.
start: jmp end
times 130 db 0
end:
%assign size $ - start
db size
;= e9 82 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 85

; The last default also holds before the first.
bits 64
mov eax, [x]
default rel
x: ret
;= 8b 05 00 00 00 00 c3

%use smartalign
alignmode p6
bits 64
jz x
align 8
x: nop
align 32
;= 74 06 66 0f 1f 44 00 00 90 eb 15 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90 90

cpu 8086
jz away
times 128 db 0
away:
;= 75 03 e9 80 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00
;= 00 00 00 00 00

org 0x100
section .bss
buffer: resb 4
section .data
value: dw buffer, section..data.start
section late vstart=0x8000 align=16
there: dw there
section .text
mov ax, [value]
;= a1 04 01 00 04 80 04 01 00 00 00 00 00 00 00 00 00 80

struc point
.x resw 1
alignb 4
.y resd 1
endstruc
main:
.again: jmp .again
other:
.again: db point.y, point_size, main.again - $$
istruc point
at point.y, dd 1
iend
;= eb fe 04 08 00 00 00 00 00 01 00 00 00

; A late default rel does not hold in the first pass, and here a size remembers that pass.
bits 64
x: mov eax, [x]
y: push 122 + (z - x) - 3
z:
default rel
;= 8b 05 fa ff ff ff 68 82 00 00 00

; A section is entered again by its name alone.
section a
db 1
section b
db 2
absolute 5
section a
db 3
;= 01 03 00 00 02

nop
align 4
jz x
align 8
x: dw $
;= 90 90 90 90 74 02 90 90 08 00

;; -f macho64
%use smartalign
subsections_via_symbols
global f
nop
f: align 4
;= 90 66 66 90
