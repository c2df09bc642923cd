db 1, -1, 'ab', `\n`, 'a'+1                  ;= 01 ff 61 62 0a 62
dw 'abc'                                     ;= 61 62 63 00
dd 1.5, 16777219.0, -0x1.8p1                 ;= 00 00 c0 3f 01 00 80 4b 00 00 40 c0
dq 0.1                                       ;= 9a 99 99 99 99 99 b9 3f
dt 1.0, -123p                                ;= 00 00 00 00 00 00 00 80 ff 3f 23 01 00 00 00 00 00 00 00 80
do 1.5                                       ;= 00 00 00 00 00 00 00 00 00 00 00 00 00 80 ff 3f
db 1.5                                       ;= 3c
dw __?utf16?__('é')                          ;= e9 00
db 2 dup (1, word 2), %(3, 4)                ;= 01 02 00 01 02 00 03 04
dw 1, ?, 2                                   ;= 01 00 00 00 02 00
db 256 ;? cut to 0x0
;= 00
dd 1<<2+1, 010, -7//2                        ;= 08 00 00 00 0a 00 00 00 fd ff ff ff
incbin "digits", 2, 3                        ;= 32 33 34

float down
dd 0.1                                       ;= cc cc cc 3d
float up
dd 0.1                                       ;= cd cc cc 3d
dd 0.7                                       ;= 33 33 33 3f

x equ strict 2,
resb x, ;? filled with zeros
;= 00 00

;; -f elf32
x: dq x ;? the top half is 0
;= 00 00 00 00 00 00 00 00
;> at 0 type 1 .text+0
