;; sections
db __SECT__
SECTION .data align=4
absolute 8
segment code
__?SECT?__
;= db [section .text]
;= [section .data align=4]
;= [absolute 8]
;= [segment code]
;= [segment code]

;; directives in brackets
bits 32
use64
cpu 386
default rel
global a, b:function
extern c
common d 4
org 100h
;= [bits 32]
;= [bits 64]
;= [cpu 386]
;= [default rel]
;= [global a]
;= [global b:function]
;= [extern c]
;= [common d 4]
;= [org 100h]

;; floating-point options
float UP, daz
db __FLOAT__
float default
db __FLOAT__
;= [float UP]
;= [float daz]
;= db daz,up
;= [float default]
;= db nodaz,near

;; structures
struc point, 4
.x: resw 1
endstruc
istruc point
at .x, dw 1, 2
at point.x
iend
;= [absolute 4]
;= point:
;= .x: resw 1
;= point_size equ ($-point)
;= [section .text]
;= ..@4.strucstart:
;= times (point.x-point)-($-..@4.strucstart) db 0
;= dw 1, 2
;= times (point.x-point)-($-..@4.strucstart) db 0
;= times point_size-($-..@4.strucstart) db 0

;; alignment
align 8
sectalign off
align 4, db 0
alignb 2
;= [sectalign 8]
;= times (((8) - (($-$$) % (8))) % (8)) nop
;= times (((4) - (($-$$) % (4))) % (4)) db 0
;= [warning push]
;= [warning -zeroing]
;= resb (((2) - (($-$$) % (2))) % (2))
;= [warning pop]

;; facts
db __NASM_MAJOR__, __NASM_VERSION_ID__, __NASM_VER__, __OUTPUT_FORMAT__, __PASS__
db __LINE__, %isdef(__utf16__), __Infinity__
;= db 2, 002100100h, "2.16.01", bin, 3
;= db 3, 1, __?infinity?__

;; line markers
%line 100+1 other.c
db __FILE__, __LINE__
# 20 "a\\b.c" 2
db __FILE__, __LINE__
;= db 'other.c', 101
;= db 'a\b.c', 21

;; pragmas
%define where gprefix
%pragma elf where _
%pragma preproc unknown
;= [pragma elf gprefix _]

;; packages
%use altreg
%use 'ifunc'
%use fp
db r0, R4B, r3h, r9l, float32(Inf)
%assign n ilog2(8) + ilog2c(5) + ilog2f(5)
db n
bf16 1.0, 2.0
;= db rax, spl, bh, r9b, __?float32?__(__?Infinity?__)
;= db 8
;= dw __?bfloat16?__(1.0)
;= dw __?bfloat16?__(2.0)

;; MASM
%use masm
code segment align=4
f proc far
mov ax, word ptr [offset x]
ret
f endp
code ends
end f
;= [default rel]
;= [segment code align=4]
;= f :
;= mov ax, word __?masm_ptr?__ [ x]
;= retf

;; smartalign
%use smartalign
db __ALIGNMODE__
alignmode P6, nojmp
db __ALIGNMODE__
align 16
;= db generic,8
;= db P6,-1
;= [sectalign 16]
;= times (((16) - (($-$$) % (16))) % (16)) nop
