;; -f elf64
global f:function (f.end - f), d:data 8
extern e, unused
common c 16:8
f: call e ;> at 1 type 2 e-4
call e wrt ..plt ;> at 6 type 4 e-4
call f
mov rax, d ;> at 17 type 1 .data+0
mov dword [rel d], 1 ;> at 27 type 2 .data-8
mov rax, [rel d wrt ..got] ;> at 38 type 9 d-4
mov eax, [d] ;> at 45 type 11 .data+0
.end:
section .data
d: dd e - $ ;> at 0 type 2 e+0
dd c + 4 ;> at 4 type 10 c+4
n equ 5
;> f .text+0 size 49 Global Function
;> d .data+0 size 8 Global Object
;> c Common+8 size 16 Global Unknown
;> n Absolute+5 size 0 Local Unknown
;= e8 00 00 00 00 e8 00 00 00 00 e8 f1 ff ff ff 48 b8 00 00 00 00 00 00 00
;= 00 c7 05 00 00 00 00 01 00 00 00 48 8b 05 00 00 00 00 8b 04 25 00 00 00 00
;= 00 00 00 00 00 00 00 00

;; -f elf32
extern _GLOBAL_OFFSET_TABLE_
global g:weak
g: add ebx, _GLOBAL_OFFSET_TABLE_ + $$ - g wrt ..gotpc ;> at 2 type 10 _GLOBAL_OFFSET_TABLE_+2
dd g + 1 wrt ..sym ;> at 6 type 1 g+1
;> g .text+0 size 0 Weak Unknown
;= 81 c3 02 00 00 00 01 00 00 00
